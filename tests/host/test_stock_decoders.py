"""Student forcing and the counter on the host's own decoders. docs/pipeline.md cites these."""

import os
import re
import socket
import subprocess

import ctranslate2
import pytest
import torch
import yaml
from onmt.bin import release_model
from onmt.modules import Embeddings
from onmt_commands import (
    STILL,
    TINY,
    TRANSFORMER,
    accuracy,
    checkpoint,
    run,
    same_weights,
    stock_corpus,
    train,
    translate,
)
from toy import BIN, ROOT, toy_rows

from onmt_studentforce.methods.counter import Counter

RECURRENT = [
    "",
    "-rnn_type GRU -global_attention mlp",
    "-input_feed 0 -global_attention dot -encoder_type brnn",
    "-input_feed 0 -rnn_type GRU -global_attention none",
    "-context_gate both -coverage_attn -lambda_coverage 0.1",
]


def scores(kind, log):
    found = list(map(float, re.findall(rf"{kind} SCORE: (\S+)\n", "\n".join(log))))
    assert len(found) == 20
    return found


@pytest.fixture
def embedded(monkeypatch):
    """Every batch that is embedded with gradient: first the sources, then the decoder's inputs."""
    calls, forward = [], Embeddings.forward

    def spy(self, ids, step=None):
        if torch.is_grad_enabled():
            calls.append(ids[..., 0])
        return forward(self, ids, step)

    monkeypatch.setattr(Embeddings, "forward", spy)
    return calls


@pytest.mark.parametrize(
    "flags", [*RECURRENT, TRANSFORMER, "-position_encoding", "-position_encoding -input_feed 0"]
)
def test_at_p_0_the_loss_and_gradients_are_the_hosts(tmp_path, flags):
    for name, ours in ("host", ""), ("ours", "-student_forcing 0"):
        train(stock_corpus(tmp_path / name), TINY, flags, STILL, "-learning_rate 1", ours)
    host, ours = (
        checkpoint(tmp_path / name / "model_step_1.pt")["model"] for name in ("host", "ours")
    )
    torch.testing.assert_close(ours, host, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    "flags", [*RECURRENT, TRANSFORMER, "-counter 2s", "-counter i -input_feed 0"]
)
@pytest.mark.parametrize("targets", ["position", "aligned"])
def test_at_p_1_the_inputs_are_what_greedy_decoding_yields(tmp_path, embedded, flags, targets):
    ours = f"-student_forcing 1 -student_targets {targets}"
    train(stock_corpus(tmp_path, vocab_size_multiple=1), TINY, flags, STILL, ours)
    saved = checkpoint(tmp_path / "model_step_1.pt")
    source, target = saved["vocab"]["src"], saved["vocab"]["tgt"]
    saved["generator"]["bias"][target.index("<blank>")] = -1e9
    torch.save(saved, tmp_path / "model_best.pt")
    lines = [" ".join(source[i] for i in row if source[i] != "<blank>") for row in embedded[0]]
    inputs = [[target[i] for i in row[1:]] for row in torch.cat(embedded[1:], 1)]
    compared = 0
    for fed, line in zip(inputs, translate(tmp_path, "-beam_size 1", lines=lines), strict=True):
        fed = [token for token in fed if token != "<blank>"][:4]  # No gold form is shorter.
        assert fed[: len(line.split())] == line.split()[: len(fed)]
        compared += len(line.split())
    assert compared > 10


@pytest.mark.parametrize("flags", ["", TRANSFORMER])
@pytest.mark.parametrize("unit", ["example", "symbol"])
def test_at_p_03_rows_differ_at_that_rate(tmp_path, embedded, flags, unit):
    inputs = []
    for share in 0, 1, 0.3:
        embedded.clear()
        train(
            stock_corpus(tmp_path / str(share)),
            TINY,
            flags,
            STILL,
            f"-batch_size 300 -student_forcing {share} -student_forcing_unit {unit}",
            "-student_targets position",
        )
        inputs.append(torch.cat(embedded[1:], 1))
    gold, free, mixed = inputs
    whole = (mixed == gold).all(1) | (mixed == free).all(1)
    assert bool(whole.all()) == (unit == "example")
    assert (mixed != gold).sum() / (free != gold).sum() == pytest.approx(0.3, abs=0.08)


@pytest.mark.parametrize("flags", ["-counter 2s", "-counter i -input_feed 0 -rnn_type GRU"])
def test_the_counter_is_carried_through_beam_search(tmp_path, flags):
    sizes = (
        "-hidden_size 48 -word_vec_size 24 -layers 1 -encoder_type brnn -dropout 0 -batch_size 30"
    )
    log = train(
        stock_corpus(tmp_path),
        sizes,
        flags,
        "-student_forcing 0.1 -train_steps 150 -report_every 5",
    )
    hinges = list(map(float, re.findall(r"hinge: ([\d.]+)", log)))
    assert hinges[-1] < hinges[0] / 5 if "2s" in flags else not hinges
    searched = []
    forms = translate(
        tmp_path,
        "-verbose -length_penalty none -max_length_ratio 0 -min_length 1",
        ["model_step_150.pt"],
        log=searched,
    )
    (tmp_path / "found").write_text("\n".join(forms) + "\n")
    rescored = []  # Gold scoring takes the same words through without any beam.
    translate(tmp_path, f"-verbose -tgt {tmp_path / 'found'}", ["model_step_150.pt"], log=rescored)
    assert scores("GOLD", rescored) == pytest.approx(scores("PRED", searched), abs=1e-3)


@pytest.mark.parametrize("flags", ["-counter s -word_vec_size 16", TRANSFORMER])
def test_with_the_hosts_training_features(tmp_path, flags):
    config = yaml.safe_load((stock_corpus(tmp_path) / "config.yaml").read_text())
    config["data"]["second"] = config["data"]["corpus_1"] | {"weight": 3}
    for entry in config["data"].values():
        entry["transforms"] = ["inferfeats", "filtertoolong"]
    for name in "train.src", "dev.src":
        (tmp_path / name).write_text(
            re.sub(r"(\S+)", "\\1\uffe8x", (tmp_path / name).read_text()), encoding="utf-8"
        )
    (tmp_path / "vocab.src_feat0").write_text("x\t1\n")
    (tmp_path / "vocab.src").write_text((tmp_path / "vocab.src").read_text() + "l\t1\n<sp>\t1\n")
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    features = (
        "-n_src_feats 1 -feat_merge sum -batch_type tokens -batch_size 400 "
        "-normalization tokens -accum_count 2 "
        "-label_smoothing 0.1 -share_vocab -share_embeddings -share_decoder_embeddings "
        "-bucket_size 100 -report_every 6"
    )
    log = train(tmp_path, TINY, flags, features, "-student_forcing 0.5 -student_forcing_start 1")
    assert float(re.search(r"student_share: ([\d.]+)", log)[1]) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("flags", ["", TRANSFORMER, "-decoder_type pointer"])
def test_p_follows_its_schedule(tmp_path, flags):
    schedule = "-student_forcing 1 -student_forcing_end 0 -student_forcing_steps 5"
    log = train(stock_corpus(tmp_path), TINY, flags, schedule, "-report_every 1 -batch_size 300")
    shares = list(map(float, re.findall(r"student_share: ([\d.]+)", log)))
    assert shares == pytest.approx([1, 0.75, 0.5, 0.25, 0, 0], abs=0.08)


@pytest.mark.parametrize("kind", ["", TRANSFORMER])
def test_the_users_validation_and_checkpoints_keep_their_meaning(tmp_path, kind):
    flags = (
        TINY,
        kind,
        STILL,
        "-train_steps 6 -save_checkpoint_steps 2 -keep_checkpoint 2 -valid_metrics "
        "word_accuracy loop_rate",
    )
    host, ours = (
        train(stock_corpus(tmp_path / name), *flags, extra)
        for name, extra in (("host", ""), ("ours", "-student_forcing 1"))
    )
    assert (
        re.findall("[Vv]alidation .*", ours) == re.findall("[Vv]alidation .*", host)
        and "validation loop_rate" in ours
    )
    assert sorted(path.name for path in (tmp_path / "ours").glob("*.pt")) == [
        "model_step_4.pt",
        "model_step_6.pt",
    ]


@pytest.mark.parametrize("kind", ["", TRANSFORMER])
def test_from_a_stock_checkpoint(tmp_path, kind):
    train(stock_corpus(tmp_path), TINY, kind)
    flags = "-train_steps 7 -report_every 1 -student_forcing 1 -train_from"
    assert re.search(
        "Step +7/.*student_share: 1.0", train(tmp_path, TINY, flags, tmp_path / "model_step_6.pt")
    )


@pytest.mark.parametrize("mode", ["i -counter_relative true", "2s", "u"])
def test_a_transformers_counter_is_the_same_with_the_cache_and_without(tmp_path, mode):
    flags = f"-counter {mode} -student_forcing 0.5 -param_init 0.5 -student_forcing_start 1"
    log = train(stock_corpus(tmp_path), TINY, TRANSFORMER, flags, "-report_every 6 -valid_steps 9")
    assert ("hinge" in log) == (mode[0] != "i")
    saved = checkpoint(tmp_path / "model_step_6.pt")
    saved["generator"]["bias"][saved["vocab"]["tgt"].index("<blank>")] = -1e9
    searched, rescored = [], []
    limits = "-verbose -length_penalty none -min_length 3 -max_length_ratio 0"
    saved["generator"]["bias"][saved["vocab"]["tgt"].index("</s>")] += 9
    torch.save(saved, tmp_path / "model_best.pt")
    (tmp_path / "found").write_text("\n".join(translate(tmp_path, limits, log=searched)) + "\n")
    translate(tmp_path, f"-verbose -tgt {tmp_path / 'found'}", log=rescored)
    assert scores("GOLD", rescored) == pytest.approx(scores("PRED", searched), abs=1e-3)


def test_a_relative_counter_reads_the_share_of_the_source(tmp_path, monkeypatch):
    fed, write = [], Counter.feed

    def spy(self, inputs, *rest):
        fed.append((write(self, inputs, *rest) - inputs) / self.write.weight[:, 0])
        return write(self, inputs, *rest)

    monkeypatch.setattr(Counter, "feed", spy)
    train(stock_corpus(tmp_path), TINY, TRANSFORMER, STILL, "-counter i -counter_relative true")
    fed.clear()
    translate(tmp_path, "-beam_size 1 -min_length 3", ["model_step_1.pt"], ["a b c d"])
    assert [float(x.median()) for x in fed[:3]] == pytest.approx([0, 0.25, 0.5], abs=1e-4)


@pytest.mark.parametrize("mode", ["u", "i"])
def test_ctranslate2_takes_only_a_counter_that_is_not_fed(tmp_path, mode):
    train(stock_corpus(tmp_path), TINY, TRANSFORMER, f"-counter {mode} -valid_steps 9")
    paths = "--model_path", tmp_path / "model_step_6.pt", "--output_dir", tmp_path / "ct2"
    converter = "from ctranslate2.converters.opennmt_py import main; main()"  # its own command
    done = run("python", "-c", converter, *paths, "--unsafe_deserialization", check=False)
    assert (tmp_path / "ct2/model.bin").exists() == (mode == "u")
    assert ("only mode u converts" in done.stderr) == (mode == "i")


def test_a_counter_added_to_a_stock_checkpoint_starts_out_idle(tmp_path):
    train(stock_corpus(tmp_path), TINY, "-train_steps 30 -valid_steps 30")
    start = TINY, "-train_from", tmp_path / "model_step_30.pt"
    assert "hinge" in train(
        tmp_path,
        *start,
        "-counter s -train_steps 1 -report_every 1 -learning_rate 0",
        name="counted",
    )
    logs = [[], []]
    for model, log in zip(["counted_step_1.pt", "model_step_30.pt"], logs, strict=True):
        translate(tmp_path, "-verbose", [model], log=log)
    assert logs[0][-21:] == logs[1][-21:]


@pytest.mark.parametrize("kind", ["lstm", "transformer"])
def test_the_subword_recipe_gives_a_stock_checkpoint(tmp_path, kind, monkeypatch):
    words = [lemma for lemma, _, _ in toy_rows(12)]
    lines = [[words[(i * k + i // 12) % 12] for k in (1, 5, 7)[: 2 + i % 2]] for i in range(400)]
    for split, part in ("train", lines), ("dev", lines[:10]), ("test", lines[:20]):
        (tmp_path / f"{split}.src").write_text("".join(" ".join(line) + "\n" for line in part))
        (tmp_path / f"{split}.tgt").write_text(
            "".join(" ".join(line).upper() + "\n" for line in part)
        )
    small = (
        "-layers 1 -hidden_size 32 -word_vec_size 32 -transformer_ff 64 -train_steps 250 "
        "-batch_size 400 -bucket_size 400 -dropout 0 -student_forcing 0.2"
    )
    rate = "-warmup_steps 40 -learning_rate 0.4" if kind == "transformer" else "-learning_rate 0.02"
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
    monkeypatch.setenv("PIECES", "45")
    done = subprocess.run(
        [ROOT / "recipes/subwords/run", kind, tmp_path, *small.split(), *rate.split()],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and re.search(r"student_share: 0.[12]", done.stderr), done.stderr
    assert accuracy(tmp_path, (tmp_path / "test.out").read_text().splitlines()) >= 0.5

    import sentencepiece

    pieces = sentencepiece.SentencePieceProcessor(str(tmp_path / "run/pieces.model")).encode(
        [" ".join(line) for line in lines[:20]], out_type=str
    )
    (tmp_path / "pieces").write_text(
        "".join(" ".join(line) + "\n" for line in pieces), encoding="utf-8"
    )
    model = tmp_path / "run/model_step_250.pt"
    arguments = (
        "-model",
        model,
        "-src",
        tmp_path / "pieces",
        "-output",
        tmp_path / "off",
        "-beam_size",
        1,
        "-max_length_ratio",
        0,
    )
    run("onmt_translate", *arguments, ONMT_STUDENTFORCE="off", TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD="1")
    stock = (tmp_path / "off").read_text(encoding="utf-8").splitlines()
    assert stock == translate(
        tmp_path, "-beam_size 1 -max_length_ratio 0", [model], map(" ".join, pieces)
    )
    if kind == "transformer":
        monkeypatch.setattr(
            "sys.argv",
            ["release", "-m", str(model), "-o", str(tmp_path / "ct2"), "--format", "ctranslate2"],
        )
        release_model.main()
        results = ctranslate2.Translator(str(tmp_path / "ct2")).translate_batch(pieces, beam_size=1)
        assert [" ".join(result.hypotheses[0]) for result in results] == stock


def test_spawned_data_workers_know_our_transform(tmp_path):
    config = stock_corpus(tmp_path) / "config.yaml"
    config.write_text(config.read_text().replace("transforms: []", "transforms: [studentforce]"))
    flags = "-num_workers 1 -prefetch_factor 2 -student_forcing 1 -report_every 1 -valid_steps 100"
    assert (
        "student_share: 1.0"
        in run("onmt_train", "-config", config, *TINY.split(), *flags.split()).stderr
    )


# The host starts a process only for a GPU, so this does what it does, with gloo on the CPU.
TWO_PROCESSES = """
import multiprocessing, sys
import onmt.train_single, onmt.trainer
from onmt.bin.train import _get_parser
from onmt.utils.distributed import spawned_train
from onmt.utils.parse import ArgumentParser

def on_cpu(opt, device_id):
    build = onmt.train_single.build_trainer
    def joined(*args, **kwargs):
        trainer = build(*args, **kwargs)
        trainer.n_gpu, trainer.gpu_rank = 2, device_id
        return trainer
    onmt.train_single.build_trainer = joined
    import torch, onmt.utils.distributed as d
    def gather(data, max_size=0):
        gathered = [None, None]
        torch.distributed.all_gather_object(gathered, data)
        return gathered
    d.all_gather_list = gather  # The host's needs CUDA.
    opt.gpu_ranks, opt.seed = [], 1
    onmt.train_single.main(opt, -1)

if __name__ == "__main__":
    opt = _get_parser().parse_args()
    ArgumentParser.update_model_opts(opt)
    spawn = multiprocessing.get_context("spawn")
    errors = spawn.SimpleQueue()
    processes = [spawn.Process(target=spawned_train, args=(on_cpu, opt, i, errors)) for i in (0, 1)]
    for process in processes: process.start()
    for process in processes: process.join()
    sys.exit(0 if errors.empty() else errors.get()[1])
"""


def test_world_size_processes(tmp_path):
    (tmp_path / "two.py").write_text(TWO_PROCESSES)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = (
        "-world_size 2 -gpu_ranks 0 1 -gpu_backend gloo -master_ip 127.0.0.1 -master_port "
        f"{port} -student_forcing 1 -student_forcing_start 1 -counter s -report_every 6"
    )
    done = run(
        "python",
        tmp_path / "two.py",
        "-config",
        stock_corpus(tmp_path) / "config.yaml",
        *TINY.split(),
        *flags.split(),
        GLOO_SOCKET_IFNAME="lo",
    )
    assert re.search(r"sents: +120;.*student_share: 1.0 wrong_inputs: \S+ hinge", done.stderr)
    assert "decoder.counter.read.weight" in checkpoint(tmp_path / "model_step_6.pt")["model"]


def test_the_manuals_own_decoder(tmp_path):
    exec(
        re.search(
            r"```python\n(.*?)```", (ROOT / "docs/pipeline.md").read_text(encoding="utf-8"), re.S
        )[1],
        {"__name__": "manual"},
    )
    for share in 0, 1:
        train(
            stock_corpus(tmp_path / str(share)),
            TINY,
            f"-decoder_type mine -student_forcing {share}",
        )
    assert not same_weights(tmp_path / "0/model_step_6.pt", tmp_path / "1/model_step_6.pt")
    assert len(translate(tmp_path / "1", "", ["model_step_6.pt"])) == 20
