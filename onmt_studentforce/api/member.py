"""Trains one network of a model, in a worker process, through the hooked `onmt_train`."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from onmt_studentforce.api.folder import Member
from onmt_studentforce.files import replacing, write_text

# With fewer dev words, the best score is mostly luck, and the last checkpoint is the better bet.
ENOUGH_DEV = 200


class Status(NamedTuple):
    share: float = 0.0  # of the steps
    accuracy: float | None = None
    done: bool = False


@dataclass(frozen=True)
class Job:
    """Of the jobs of one `slot`, only the best on dev is kept. Its files begin with `prefix`."""

    name: str
    slot: str
    backward: bool
    config: dict[str, Any]
    prefix: Path
    start: Path | None = None  # a checkpoint of a job on other rows, to go on from
    first_step: int = 0

    def path(self, ending: str) -> Path:
        return self.prefix.with_name(self.prefix.name + ending)

    def status(self) -> Status:
        path = self.path(".json")
        return Status(*json.loads(path.read_bytes())) if path.exists() else Status()

    def result(self) -> tuple[Member, bytes] | None:
        """The network to use so far: a line of JSON, then its safetensors file."""
        if not self.path(".member").exists():
            return None
        header, _, weights = self.path(".member").read_bytes().partition(b"\n")
        return Member.from_json(json.loads(header)), weights


def train_member(job: Job) -> None:
    import safetensors.torch

    from onmt_studentforce.host.run import run_training
    from onmt_studentforce.host.trainer import Validation

    def observe(validation: Validation) -> None:
        network, scores, status = validation.network, validation.scores, job.status()
        if validation.is_best or scores.count < ENOUGH_DEV or not job.path(".member").exists():
            if not validation.is_best:
                validation.keep()
            weights, vocabulary = safetensors.torch.save(network.state_dict()), network.vocabulary
            symbols = {
                name: getattr(vocabulary, name) for name in ("source", "target", "tag_prefix")
            }
            forcing, checksum = (
                job.config.get("student_forcing"),
                hashlib.sha256(weights).hexdigest(),
            )
            member = Member(
                job.name,
                network.settings,
                symbols,
                job.backward,
                forcing,
                validation.step,
                scores.accuracy,
                checksum,
            )
            with replacing(job.path(".member")) as file:
                file.write(json.dumps(asdict(member)).encode() + b"\n" + weights)
            status = status._replace(accuracy=scores.accuracy)
        share = (validation.step - job.first_step) / (validation.last_step - job.first_step)
        write_text(job.path(".json"), json.dumps(status._replace(share=share)))

    config = job.config | {"save_model": str(job.prefix), "keep_checkpoint": 0}
    if job.path("_best.pt").exists():
        config["train_from"] = str(job.path("_best.pt"))
    elif job.start:
        config |= {"train_from": str(job.start), "update_vocab": True, "reset_optim": "states"}
    run_training(config, observe)
    write_text(job.path(".json"), json.dumps(job.status()._replace(share=1.0, done=True)))
