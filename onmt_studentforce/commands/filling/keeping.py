"""`fill --keep`: the folder in which a sheet's model lives from one round to the next."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from onmt_studentforce.commands.train import check_folder
from onmt_studentforce.ensemble.rounds import next_round
from onmt_studentforce.ensemble.stages import Learned, Stages
from onmt_studentforce.model.lexicon import Lexicon
from onmt_studentforce.model.storage.folder import (
    INDEX,
    make_folder,
    read_metadata,
    read_weights,
    write_folder,
)
from onmt_studentforce.model.storage.metadata import Metadata
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Notice


class KeptModel:
    """The folder of `fill --keep`.

    Only a model that `fill` has kept of these words is replaced unasked.
    """

    def __init__(self, folder: Path, stages: Stages, overwrite: bool) -> None:
        self._folder, self._stages, self._old = folder, stages, None
        try:
            old = read_metadata(folder) if (folder / INDEX).exists() else None
            if old and old.changes is not None:
                lexicon = Lexicon(old.lexicon, stages.paradigms, old.digests)
                if 4 * lexicon.words_among(stages.rows) >= lexicon.size:
                    self._old = old, read_weights(folder, old)
        except InputError:
            if not overwrite:
                raise
        check_folder(folder, may_replace=overwrite or bool(self._old))

    def next_round(self) -> Learned | None:
        """Train the model briefly, or return None if it has to be trained afresh."""
        learned = next_round(self._stages, *self._old) if self._old else None
        if self._old and not learned:
            afresh = f"The table or the options have changed too much to go on from {self._folder}."
            self._stages.listen(Notice(afresh))
        return learned

    def store(self, metadata: Metadata, weights: Mapping[str, bytes]) -> None:
        """Put this model in the folder."""
        make_folder(self._folder, readers := self._stages.readers)
        write_folder(
            self._folder, replace(metadata, changes=metadata.changes or 0), weights, readers
        )
