import onmt.train_single
import pytest
from onmt.bin.train import _get_parser
from onmt_commands import TINY, corpus, stock_corpus, train

from onmt_studentforce import InputError

TRANSFORMER = "-decoder_type transformer -encoder_type transformer"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-student_forceing 0.3", "did you mean -student_forcing?"),
        ("-student-forcing 0.3", "did you mean -student_forcing?"),
        ("--Student_Forcing=0.3", "did you mean -student_forcing?"),
        ("student_forcing=0.3", "did you mean -student_forcing?"),
        ("-student_forcin 0.3", "did you mean -student_forcing?"),
        ("-student_forcing_prob 0.3", "did you mean -student_forcing?"),
        ("-counter s -counter_gama 3", "did you mean -counter_gamma?"),
        ("-weight_shrnk 0.1", "did you mean -weight_shrink?"),
        ("-conter s", "did you mean -counter?"),
        ("-decoder-type pointer", "did you mean -decoder_type?"),
        ("-student_forcing 30", "not a number from 0 to 1"),
        ("-student_forcing nan", "not a number from 0 to 1"),
        ("-counter x", "unknown counter mode"),
        ("-counter 0s", "unknown counter mode"),
        ("-counter s -counter_gamma inf", "not a number above 0"),
    ],
)
def test_the_parser_refuses(tmp_path, capsys, flags, message):
    with pytest.raises(SystemExit):
        train(stock_corpus(tmp_path), flags)
    assert message in capsys.readouterr().err


def test_a_near_miss_in_a_config_is_refused_and_other_unknown_keys_are_not(tmp_path, capsys):
    with pytest.raises(SystemExit):
        train(stock_corpus(tmp_path / "a", studentforcing=0.3))
    assert "did you mean -student_forcing?" in capsys.readouterr().err
    assert "Saving" in train(
        stock_corpus(tmp_path / "b", beam_size=5, src_prefix="", my_note="x", weight=1),
        TINY,
        "-my_label counter",
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-decoder_type pointr", "unknown -decoder_type pointr"),
        ("-counter f -counter_gamma 50", "-counter_gamma has no effect"),
        ("-counter u -counter_relative true", "-counter_relative has no effect"),
        ("-counter_step 0.1", "-counter_step has no effect"),
        ("-tag_prefix @", "-tag_prefix has no effect"),
        ("-weight_shrink 0.1 -optim sgd", "needs -optim adam, not sgd"),
        ("-risk_samples 5", "-risk_samples has no effect"),
        ("-student_forcing_unit symbol", "-student_forcing_unit has no effect"),
        ("-student_forcing 0 -student_forcing_steps 5", "-student_forcing_steps has no effect"),
        ("-decoder_type edit -copy_gate false", "-copy_gate has no effect"),
        ("-decoder_type hard -risk_samples 5", "set -train_from"),
        ("-decoder_type hard -layers 2", "one decoder layer"),
        ("-decoder_type pointer -rnn_type GRU", "-rnn_type GRU"),
        ("-decoder_type pointer -label_smoothing 0.1", "-label_smoothing"),
        ("-decoder_type pointer -enc_layers 1 -dec_layers 2", "-enc_layers equal"),
        (
            "-decoder_type pointer -src_word_vec_size 8 -tgt_word_vec_size 9",
            "-src_word_vec_size equal",
        ),
        ("-decoder_type edit -encoder_type transformer", "-encoder_type transformer"),
        ("-student_forcing 0.2 -decoder_type cnn", "-decoder_type cnn"),
        ("-student_forcing 0.2 -truncated_decoder 5", "-truncated_decoder"),
        ("-student_forcing 0.2 -model_task lm", "-model_task lm"),
        (f"-student_forcing 0.2 -copy_attn {TRANSFORMER}", "-copy_attn"),
        (f"-counter s {TRANSFORMER} -self_attn_type scaled-dot-flash", "needs -self_attn_type"),
        ("-counter s -lora_embedding", "-lora_embedding"),
        ("-student_forcing 0.2 -reuse_copy_attn -decoder_type hard", "-reuse_copy_attn"),
        ("-counter s -freeze_decoder", "-freeze_decoder"),
        ("-student_input blank", "-student_input has no effect"),
        ("-student_forcing 1 -student_input blank -student_targets aligned", "no prefix to follow"),
        ("-student_forcing 1 -decoder_type edit -student_targets position", "only aligned"),
        ("-student_forcing 1 -train_steps 5 -student_forcing_start 6", "is past -train_steps"),
        ("-student_forcing 1 -train_steps 0", "needs -train_steps or -student_forcing_start"),
        ("-decoder_type hard -weight_shrink auto", "with a stock decoder"),
        (
            "-student_forcing 0.2 -copy_attn -global_attention mlp -bridge -copy_loss_by_seqlength",
            "-bridge .* -copy_loss_by_seqlength .* -global_attention mlp .use general",
        ),
    ],
)
def test_combinations_are_refused_by_name(tmp_path, flags, message):
    with pytest.raises(InputError, match=message):
        train(stock_corpus(tmp_path), flags)


@pytest.mark.parametrize(
    "changes", [{"rnn_type": "SRU"}, {"world_size": 2, "parallel_mode": "tensor_parallel"}]
)
def test_combinations_that_need_a_gpu_are_refused_by_name(tmp_path, changes):
    opt = _get_parser().parse_args(["-config", str(stock_corpus(tmp_path) / "config.yaml")])
    vars(opt).update(changes, student_forcing=0.2)
    with pytest.raises(InputError, match=list(changes)[-1]):
        onmt.train_single._init_train(opt)


def test_an_option_under_a_corpus_is_refused(tmp_path):
    config = corpus(tmp_path) / "config.yaml"
    config.write_text(
        config.read_text().replace("    weight: 1", "    weight: 1\n    student_forcing: 0.3")
    )
    with pytest.raises(InputError, match="belongs at the top"):
        train(tmp_path)


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        (b"a\n", b"", "train.src has 301 lines, but .*train.tgt has 300"),
        (b"a\n", b"\xe9\n", "train.tgt, line 301: the text is not UTF-8"),
        (b"a " * 501 + b"\n", b"a\n", "line 301: 501 tokens"),
    ],
    ids=["lengths", "encoding", "limit"],
)
def test_a_bad_corpus_is_refused(tmp_path, source, target, message):
    for name, extra in ("train.src", source), ("train.tgt", target):
        path = (corpus(tmp_path) if name == "train.src" else tmp_path) / name
        path.write_bytes(path.read_bytes() + extra)
    with pytest.raises(InputError, match=message):
        train(tmp_path, TINY)
