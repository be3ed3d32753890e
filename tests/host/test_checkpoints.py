"""Loading a checkpoint runs no code, with the safe loader of torch 2.6 or without it."""

import os
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
import torch
from onmt.models.model_saver import load_checkpoint
from toy import FIXTURES

from onmt_studentforce import InputError
from onmt_studentforce.host import checkpoints


@pytest.fixture(autouse=True, params=[True, False], ids=["safe loader", "our unpickler"])
def loader(request, monkeypatch):
    if request.param and not checkpoints.HAS_SAFE_LOADER:
        pytest.skip("this torch has no safe loader")
    monkeypatch.setattr(checkpoints, "HAS_SAFE_LOADER", request.param)


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("name", ["edit", "hard", "pointer", "rnn"])
def test_stored_checkpoints_load(name):
    loaded = load_checkpoint(str(FIXTURES / f"checkpoints-1/{name}.pt"))
    assert loaded["opt"].decoder_type == name and loaded["model"]


@pytest.mark.parametrize("zipped", [True, False])
def test_a_checkpoint_that_would_run_code_is_refused(tmp_path, zipped):
    content = {"opt": MakesAFolder(tmp_path / "made")}
    torch.save(content, tmp_path / "model.pt", _use_new_zipfile_serialization=zipped)
    with pytest.raises(InputError, match=r"model.pt is not loaded, as it holds \w+\.mkdir"):
        load_checkpoint(str(tmp_path / "model.pt"))
    assert not (tmp_path / "made").exists()


def test_options_may_hold_paths_and_numpys_numbers(tmp_path):
    saved = load_checkpoint(str(FIXTURES / "checkpoints-1/rnn.pt"))
    values = [Path("a/b"), np.float64(0.1), np.float32(0.5), np.int64(-7), np.True_, np.str_("é")]
    saved["opt"].spare = [*values, PureWindowsPath("a")]
    torch.save(saved, tmp_path / "model.pt")
    assert load_checkpoint(str(tmp_path / "model.pt"))["opt"].spare == [*values, Path("a")]


def test_a_checkpoint_that_is_cut_short_gets_one_line(tmp_path):
    (tmp_path / "model.pt").write_bytes((FIXTURES / "checkpoints-1/rnn.pt").read_bytes()[:999])
    with pytest.raises(InputError, match="is damaged") as error:
        load_checkpoint(str(tmp_path / "model.pt"))
    assert "\n" not in str(error.value)
