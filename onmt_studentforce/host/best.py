"""`<save_model>_best.pt`, and stopping when it has not improved for long."""

import io
from typing import Any

import torch
from onmt.inputters.inputter import vocabs_to_dict

from onmt_studentforce.files import replacing
from onmt_studentforce.scoring.metrics import Scores


class BestCheckpoint:
    """Also stands in for the host's early stopper, whose three members come last."""

    def __init__(self, saver: Any, patience: int) -> None:
        self.path = f"{saver.base_path}_best.pt"
        self.scores: Scores | None = None
        self.step = self.stale = 0
        self._saver, self._patience = saver, patience

    def offer(self, scores: Scores, step: int) -> bool:
        """Save the model if it is the best so far, and say whether it is."""
        if self.scores and scores.rank <= self.scores.rank:
            self.stale += 1
            return False
        self.scores, self.step, self.stale = scores, step, 0
        self.save()
        return True

    def save(self) -> None:
        """In the host's format, but atomically, and outside its rotation."""
        saver, content = self._saver, io.BytesIO()
        checkpoint = {
            "model": saver.model.state_dict(),
            "generator": {},
            "vocab": vocabs_to_dict(saver.vocabs),
            "opt": saver.model_opt,
            "optim": saver.optim.state_dict(),
        }
        torch.save(checkpoint, content)  # Torch would hide a full disk behind a RuntimeError.
        with replacing(self.path) as file:
            file.write(content.getbuffer())

    @property
    def current_tolerance(self) -> int | None:
        return self._patience - self.stale if self._patience else None

    def has_stopped(self) -> bool:
        return 0 < self._patience <= self.stale

    def __call__(self, statistics: Any, step: int) -> None:
        """`offer` has seen the scores already."""
