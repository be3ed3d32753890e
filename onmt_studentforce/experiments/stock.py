"""Runs of OpenNMT-py's own decoders, through its own two commands."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from onmt_studentforce.commands.corpus_files import corpus_files
from onmt_studentforce.data.tokens import Pair
from onmt_studentforce.experiments.recipe import STOCK_REVISION, Options, digest
from onmt_studentforce.support.files import write_text

Lines = list[list[str]]


class StockModel(NamedTuple):
    """The checkpoint that ranks best, and what each one wrote for dev."""

    path: Path
    best_step: int
    dev: dict[int, Lines]  # by step


class StockRuns:
    """Trains on one corpus, and keeps each stage's model in `models`, so that it is trained once.

    `rank` takes the outputs for dev, which are decoded greedily every `valid_steps`.
    """

    def __init__(
        self, train: Sequence[Pair], dev: Sequence[Pair], rank: Callable[[Lines], Any], models: Path
    ) -> None:
        self._train, self._dev, self._rank, self._models = train, dev, rank, models
        self.rows, self._data = len(train), digest([STOCK_REVISION, train, dev])

    def model(self, stages: Sequence[Options]) -> StockModel:
        """The model after these stages. Each has a new optimiser."""
        record = self._models / f"{digest([self._data, stages])}.json"
        path = record.with_suffix(".pt")
        if not (record.exists() and path.exists()):
            options = stages[-1]
            if stages[:-1]:
                start = {"train_from": str(self.model(stages[:-1]).path), "reset_optim": "all"}
                options = options | start
            self._models.mkdir(parents=True, exist_ok=True)
            write_text(record, json.dumps(self._fit(options, path)))
        best, dev = json.loads(record.read_bytes())
        return StockModel(path, best, {int(step): lines for step, lines in dev.items()})

    def decode(self, model: Path, pairs: Sequence[Pair], search: Options) -> Lines:
        """The tokens that `onmt_translate` writes for these sources, with these options."""
        from onmt_studentforce.host.stock.run import translate

        with _corpus("input", pairs) as folder:
            config = {
                "model": str(model),
                "src": f"{folder}/input.src",
                "batch_size": 250,
                # The host's ratio would cut long forms off.
                "max_length_ratio": 0,
                "max_length": 2 * max(len(pair.target) for pair in self._train) + 10,
            }
            return translate(config | search, folder)

    def _fit(self, options: Options, kept: Path) -> tuple[int, dict[int, Lines]]:
        from onmt_studentforce.host.stock.run import train

        with _corpus("train", self._train) as folder:
            corpus = {"path_src": f"{folder}/train.src", "path_tgt": f"{folder}/train.tgt"}
            files = {
                "data": {"corpus_1": corpus | {"weight": 1, "transforms": []}},
                "src_vocab": f"{folder}/vocab.src",
                "tgt_vocab": f"{folder}/vocab.tgt",
                "save_model": f"{folder}/model",
                "save_checkpoint_steps": options["valid_steps"],
                "num_workers": 0,
            }
            train(files | options, folder)
            saved = {int(x.stem.rpartition("_")[2]): x for x in folder.glob("model_step_*")}
            dev = {k: self.decode(saved[k], self._dev, {"beam_size": 1}) for k in sorted(saved)}
            best = max(dev, key=lambda step: self._rank(dev[step]))
            shutil.move(saved[best], kept)
        return best, dev


@contextmanager
def _corpus(name: str, pairs: Sequence[Pair]) -> Iterator[Path]:
    """A temporary folder with the pairs' files, and torch set up for small networks."""
    from onmt_studentforce.nn.runtime import small_network_mode

    with tempfile.TemporaryDirectory() as folder, small_network_mode():
        for file, text in corpus_files({name: pairs}).items():
            write_text(Path(folder, file), text)
        yield Path(folder)
