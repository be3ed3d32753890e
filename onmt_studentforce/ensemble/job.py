"""One network of a model as a job for a worker process, and the file in which it reports."""

import hashlib
import json
import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import safetensors.numpy

from onmt_studentforce.config.settings import KINDS, TrainingSettings
from onmt_studentforce.data.corpora.corpus import Corpus
from onmt_studentforce.data.tokens import Pair
from onmt_studentforce.data.vocabulary import Vocabulary
from onmt_studentforce.model.storage.metadata import Member, NetworkRole
from onmt_studentforce.support.files import replacing

if TYPE_CHECKING:
    from onmt_studentforce.training import Validation

Tensors = dict[str, Any]
KEPT = "kept."
# With fewer dev words, the best score is mostly luck, and the last checkpoint is the better bet.
ENOUGH_DEV = 200
STALE = 0.4


class Status(NamedTuple):
    """How far a job is."""

    share: float = 0.0  # of the steps
    accuracy: float | None = None
    done: bool = False
    gain: tuple[int, float] = (0, -100.0)  # the step and the accuracy of the last clear gain on dev


@dataclass(frozen=True)
class Job:
    """The training of one network. Of the jobs of one `slot`, only the best on dev is kept.

    Each validation replaces one safetensors file. It holds the weights to use so far, under `KEPT`,
    and the learner's state. Its metadata has the `Member` and the `Status`.
    """

    name: str
    slot: str
    backward: bool
    settings: TrainingSettings
    train: Corpus
    dev: list[Pair]
    folder: Path
    role: str = NetworkRole.INFLECTOR
    follows_dev: bool = False  # It stops once the last `STALE` of its steps have gained nothing.
    start: tuple[Member, bytes] | None = None  # a network that it goes on from
    after: Sequence["Job"] = ()  # Or the best of these jobs' goes on here, for a third more steps.

    @property
    def path(self) -> Path:
        """The job's checkpoint."""
        return self.folder / f"{self.name}.safetensors"

    def status(self) -> Status:
        """How far the job was at its last validation."""
        if not self.path.exists():
            return Status()
        with safetensors.safe_open(self.path, "numpy") as file:
            return Status(*json.loads(file.metadata()["status"]))

    def is_ready(self) -> bool:
        """Whether the jobs that it goes on from are done."""
        return all(job.status().done for job in self.after)

    def result(self) -> tuple[Member, bytes]:
        """Return the network to use so far, and the content of its weights file."""
        member, tensors, _ = _read(self.path, safetensors.numpy.load)
        weights = safetensors.numpy.save(_kept(tensors))
        return replace(member, sha256=hashlib.sha256(weights).hexdigest()), weights


def _read(path: Path, load: Callable[[bytes], Tensors]) -> tuple[Member, Tensors, str]:
    """Read a checkpoint's member, tensors and learner, unmapped, as Windows would lock it."""
    content = path.read_bytes()
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])["__metadata__"]
    Status(*json.loads(header["status"]))
    tensors = load(content)
    if header["checksum"] != _checksum(tensors):
        raise ValueError("the checksum is wrong")
    return Member.from_json(json.loads(header["member"])), tensors, header["learner"]


def _checksum(tensors: Tensors) -> str:
    return str(sum(zlib.crc32(np.ascontiguousarray(x).data) for x in tensors.values()))


def _kept(tensors: Tensors) -> Tensors:
    return {name.removeprefix(KEPT): x for name, x in tensors.items() if name.startswith(KEPT)}


def is_sound(path: Path) -> bool:
    """Whether a job can resume from this checkpoint."""
    try:
        _read(path, safetensors.numpy.load)
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError):
        return False
    return True


def _is_level_with_the_best(validation: "Validation") -> bool:
    """Whether the score is within the noise of the best, where later weights are the better bet."""
    scores, best = validation.scores, validation.learner.best.scores
    if not scores or not best:
        return True
    return scores.accuracy >= best.accuracy - math.sqrt(50 * (100 - best.accuracy) / best.count)


def _last_gain(before: Status, validation: "Validation") -> tuple[int, float]:
    """Find the step and the score of the last clear gain on dev: over a single row."""
    scores = validation.scores
    if scores and scores.accuracy > before.gain[1] + 150 / scores.count:
        return validation.learner.step, scores.accuracy
    return before.gain


def train_member(job: Job) -> None:
    """Run a job in this process, or resume it from the job's last validation."""
    import safetensors.torch

    from onmt_studentforce.training import Learner, fit, inherit, new_network

    settings, vocabulary, start = job.settings, job.train.vocabulary, job.start
    if job.after:
        winner = max(job.after, key=lambda each: each.status().accuracy or 0)
        start = winner.result()
        steps = start[0].step + max(start[0].step // 3, 1)
        settings = replace(settings, train_steps=steps, forcing=winner.settings.forcing)
    symbols = {name: vars(vocabulary)[name] for name in ("source", "target", "tag_prefix")}
    share = settings.forcing.first if settings.forcing else None
    member = Member(job.name, settings.model, symbols, job.backward, share, 0, 0.0, sha256="")
    # Where equal paths are open to them, two networks settle on different ones.
    member = replace(member, alone=KINDS[settings.model.kind].chooses_paths, role=job.role)
    network, kept = new_network(settings, vocabulary), dict[str, Any]()
    if start:
        inherit(network, safetensors.torch.load(start[1]), Vocabulary(**start[0].symbols))
        member = replace(start[0], settings=settings.model, symbols=symbols)
    learner = Learner(settings, network)
    learner.step = first_step = member.step
    if job.path.exists():
        member, tensors, progress = _read(job.path, safetensors.torch.load)
        kept = _kept(tensors)
        learner.restore(tensors, progress)

    def save(validation: "Validation") -> bool:
        nonlocal member, kept
        if len(job.dev) < ENOUGH_DEV or _is_level_with_the_best(validation):
            accuracy = validation.scores.accuracy if validation.scores else member.dev_accuracy
            member = replace(member, step=learner.step, dev_accuracy=accuracy)
            kept = {name: weight.clone() for name, weight in learner.averaged.state_dict().items()}
        done = (learner.step - first_step) / (settings.train_steps - first_step)
        gain = _last_gain(job.status(), validation)
        has_stalled = learner.step - gain[0] >= max(STALE * learner.step, 2 * settings.valid_steps)
        is_over = learner.finished or job.follows_dev and has_stalled
        status = Status(1.0 if is_over else done, member.dev_accuracy, is_over, gain)
        tensors, progress = learner.snapshot()
        tensors |= {KEPT + name: weight for name, weight in kept.items()}
        metadata = {"member": json.dumps(asdict(member)), "status": json.dumps(status)}
        metadata |= {"learner": progress, "checksum": _checksum(tensors)}
        with replacing(job.path) as file:
            file.write(safetensors.torch.save(tensors, metadata))
        return is_over

    job.folder.mkdir(parents=True, exist_ok=True)
    fit(settings, job.train, job.dev, save, learner)
