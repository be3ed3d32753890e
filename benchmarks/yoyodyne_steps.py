"""Imported by yoyodyne, in its own environment, so that it reports each step."""

from typing import Any

from lightning import Callback


class ReportSteps(Callback):
    def on_train_batch_end(self, trainer: Any, *arguments: Any) -> None:
        print(f"Step {trainer.global_step}", flush=True)
