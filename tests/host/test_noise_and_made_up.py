"""Noise, made-up pairs and weight decay on stock decoders. docs/pipeline.md cites these."""

import re

import pytest
import torch
import yaml
from onmt.decoders import TransformerDecoder
from onmt.utils.loss import LossCompute
from onmt_commands import (
    STILL,
    TINY,
    TRANSFORMER,
    checkpoint,
    run,
    same_weights,
    stock_corpus,
    train,
)
from toy import ROOT

from onmt_studentforce import InputError


def logged(name, log):
    return float(re.search(rf"{name}: ([\d.]+)", log)[1])


@pytest.fixture
def batches(monkeypatch):
    """What the loss is computed against."""
    seen, forward = [], LossCompute.forward

    def spy(self, batch, *arguments, **keywords):
        seen.append(batch)
        return forward(self, batch, *arguments, **keywords)

    monkeypatch.setattr(LossCompute, "forward", spy)
    return seen


def lines_of(batch, vocabulary):
    """Each pair as two strings with no spaces or marks."""
    return [
        tuple(
            "".join(vocabulary[side][i] for i in batch[side][row, :, 0] if i > 3)
            for side in ("src", "tgt")
        )
        for row in range(len(batch["src"]))
    ]


def pairs_in(folder, split):
    sides = ((folder / f"{split}.{side}").read_text() for side in ("src", "tgt"))
    return set(zip(*(side.replace(" ", "").splitlines() for side in sides), strict=True))


@pytest.mark.parametrize("flags", ["", "-input_feed 0", "-counter s", TRANSFORMER])
def test_noise_spoils_inputs_and_spares_targets(tmp_path, batches, flags):
    stock_corpus(tmp_path)
    logs = [
        train(
            tmp_path,
            TINY,
            flags,
            STILL,
            f"-batch_size 300 -learning_rate 1 -student_noise {rate}",
            name=str(rate),
        )
        for rate in (0, 0.4)
    ]
    assert logged("wrong_inputs", logs[0]) == 0
    assert logged("wrong_inputs", logs[1]) == pytest.approx(0.39, abs=0.04)
    assert not same_weights(*(tmp_path / f"{rate}_step_1.pt" for rate in (0, 0.4)))
    assert batches[0]["tgt"].equal(batches[1]["tgt"])


@pytest.mark.parametrize("flags", ["", TRANSFORMER])
def test_the_log_shows_how_often_a_student_is_wrong(tmp_path, flags):
    ours = "-batch_size 300 -student_forcing 0.5 -student_targets position"
    log = train(stock_corpus(tmp_path), TINY, flags, STILL, ours)
    assert 0.4 < logged("wrong_inputs", log) < 0.6  # An untrained student is hardly ever right.


@pytest.mark.parametrize("flags", ["", "-counter s", TRANSFORMER])
def test_a_blank_student_keeps_its_gold_targets(tmp_path, batches, flags):
    for ours in "-student_forcing 0", "-student_forcing 1 -student_input blank":
        log = train(stock_corpus(tmp_path), TINY, flags, STILL, ours)
    assert logged("wrong_inputs", log) == 1 and batches[0]["tgt"].equal(batches[1]["tgt"])


@pytest.mark.parametrize("flags", ["", "-counter s", TRANSFORMER])
def test_only_students_get_realigned_targets(tmp_path, batches, flags):
    for share in 0, 0.4:
        ours = f"-batch_size 300 -student_forcing {share}"
        train(stock_corpus(tmp_path), TINY, flags, STILL, ours)
    gold, taught = (
        [row[row != 1].tolist() for row in batch["tgt"][..., 0]]  # 1 is padding.
        for batch in batches
    )
    changed = [(a, b) for a, b in zip(gold, taught, strict=True) if a != b]
    assert len(changed) / len(gold) == pytest.approx(0.4, abs=0.1)
    assert all(a[:2] == b[:2] and {*a} >= {*b} for a, b in changed)


@pytest.mark.parametrize(
    ("flags", "teachers"),
    [
        ("", 7),
        ("-student_forcing_start 3", 2),
        ("-student_targets position", 0),
        ("-student_input blank", 0),
        ("-decoder_type pointer -student_targets aligned", 0),
        ("-decoder_type edit -student_forcing_start 5", 4),
    ],
)
def test_realigned_students_wait_until_a_stock_model_has_learned(tmp_path, flags, teachers):
    ours = "-student_forcing 1 -train_steps 10 -report_every 1"
    log = train(stock_corpus(tmp_path), TINY, ours, flags)
    shares = list(map(float, re.findall(r"student_share: ([\d.]+)", log)))
    assert shares == [0] * teachers + [1] * (10 - teachers)


@pytest.mark.parametrize("flags", ["", TRANSFORMER])
def test_until_students_begin_the_run_is_the_hosts(tmp_path, flags):
    stock_corpus(tmp_path, save_checkpoint_steps=2)
    for name, ours in ("host", ""), ("ours", "-student_forcing 0.5"):
        train(tmp_path, TINY, flags, ours, name=name)
    assert same_weights(tmp_path / "host_step_4.pt", tmp_path / "ours_step_4.pt")
    assert not same_weights(tmp_path / "host_step_6.pt", tmp_path / "ours_step_6.pt")


def test_a_run_that_stops_before_its_students_says_so(tmp_path):
    flags = "-student_forcing 1 -train_steps 100 -valid_steps 1 -early_stopping 1 -learning_rate 0"
    assert "there were no students" in train(stock_corpus(tmp_path), TINY, flags)


def test_auto_follows_the_corpus_and_the_schedule(tmp_path):
    def settled(rows, flags):
        stock_corpus(tmp_path)
        for path in tmp_path.glob("train.*"):
            path.write_text("".join((path.read_text().splitlines(True) * 100)[:rows]))
        train(tmp_path, TINY, "-made_up_rate auto -weight_shrink auto", flags)
        return checkpoint(tmp_path / "model_step_6.pt")["opt"]

    small = settled(100, "-learning_rate 0.02")
    large = settled(1000, "-learning_rate 0.02 -start_decay_steps 4 -learning_rate_decay 0")
    assert small.made_up_rate > large.made_up_rate > 0
    assert settled(10_000, "").made_up_rate == 0
    assert large.weight_shrink == pytest.approx(2 * small.weight_shrink)  # for half the steps


def test_made_up_pairs_change_stems_in_training_only(tmp_path, batches):
    flags = "-made_up_rate 0.5 -batch_size 300 -valid_steps 1 -valid_batch_size 50"
    train(stock_corpus(tmp_path), TINY, STILL, flags)
    vocabulary = checkpoint(tmp_path / "model_step_1.pt")["vocab"]
    trained, validated = (lines_of(batch, vocabulary) for batch in batches)
    real = pairs_in(tmp_path, "train")
    made_up = [pair for pair in trained if pair not in real]
    assert 0.3 < len(made_up) / len(trained) < 0.55
    tags = {source.partition("#")[2] for source, _ in real}
    assert all(source.partition("#")[2] in tags for source, _ in made_up)
    assert sum(source[:2] in target for source, target in made_up) > 0.9 * len(made_up)
    assert set(validated) == pairs_in(tmp_path, "dev")


def test_the_same_seed_makes_up_the_same_pairs(tmp_path):
    stock_corpus(tmp_path)
    for name, rate in ("a", 0.9), ("b", 0.9), ("real", 0):
        train(tmp_path, TINY, f"-made_up_rate {rate}", name=name)
    assert same_weights(tmp_path / "a_step_6.pt", tmp_path / "b_step_6.pt")
    assert not same_weights(tmp_path / "a_step_6.pt", tmp_path / "real_step_6.pt")


@pytest.mark.parametrize("change", [str.upper, lambda text: text.replace(" ", "")])
def test_made_up_pairs_need_a_shared_spelling(tmp_path, change):
    targets = stock_corpus(tmp_path) / "train.tgt"
    targets.write_text(change(targets.read_text()))
    with pytest.raises(InputError, match="-made_up_rate needs sources and targets that share"):
        train(tmp_path, TINY, "-made_up_rate 0.5")


@pytest.mark.parametrize("flags", ["-freeze_word_vecs_enc", TRANSFORMER])
def test_weight_shrink_takes_its_share_of_each_trained_matrix(tmp_path, flags):
    stock_corpus(tmp_path)
    runs = {"start": (0, 0), "plain": (0.01, 0), "shrunk": (0.01, 5)}
    for name, (rate, decay) in runs.items():
        more = f"-optim adam -learning_rate {rate} -weight_shrink {decay}"
        train(tmp_path, TINY, flags, STILL, more, name=name)
    start, plain, shrunk = (checkpoint(tmp_path / f"{name}_step_1.pt")["model"] for name in runs)
    for name, weight in start.items():
        is_shrunk = weight.dim() > 1 and not weight.equal(plain[name])
        torch.testing.assert_close(plain[name] - shrunk[name], 0.05 * weight * is_shrunk)
    assert not same_weights(tmp_path / "plain_step_1.pt", tmp_path / "shrunk_step_1.pt")


@pytest.mark.parametrize("ours", ["-weight_shrink 1", "-student_forcing 1"])
def test_training_goes_on_unchanged_after_a_batch_that_was_too_large(tmp_path, monkeypatch, ours):
    rates, forward = [], TransformerDecoder.forward

    def fails_once(self, *arguments, **keywords):
        if torch.is_grad_enabled() or not rates:
            rates.append((self.training, self.transformer_layers[0].self_attn.dropout_p))
        if len(rates) == 1:
            rates.append(None)
            raise RuntimeError("CUDA out of memory")
        return forward(self, *arguments, **keywords)

    monkeypatch.setattr(TransformerDecoder, "forward", fails_once)
    flags = "-attention_dropout 0.2 -train_steps 3 -valid_steps 9"
    start = "-student_forcing_start 1" * ("student" in ours)
    assert "batch removed" in train(stock_corpus(tmp_path), TINY, TRANSFORMER, flags, ours, start)
    assert rates[2:] == [(True, 0.2)] * 2


def test_the_recommended_lines_with_a_data_worker(tmp_path):
    manual = (ROOT / "docs/pipeline.md").read_text(encoding="utf-8")
    lines = yaml.safe_load(re.search(r"```yaml\n(.*?)```", manual, re.S)[1])
    config = stock_corpus(tmp_path, **lines, student_noise=0.3) / "config.yaml"
    flags = f"{TINY} -valid_steps 100 -report_every 6"
    log = run("onmt_train", "-config", config, *flags.split(), "-num_workers", 1).stderr
    assert logged("wrong_inputs", log) > 0.1
    here = train(tmp_path, flags, name="here")
    real = train(tmp_path, flags, "-made_up_rate 0", name="real")
    sizes = [re.search(r"bsz: [^;]*", each)[0] for each in (log, here, real)]
    assert sizes[0] == sizes[1] != sizes[2]
