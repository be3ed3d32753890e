"""`fill --keep`: the folder in which a sheet's model lives from one round to the next."""

from collections.abc import Mapping
from pathlib import Path

from onmt_studentforce.commands.train import check_folder
from onmt_studentforce.ensemble.rounds import changed_rows, next_round
from onmt_studentforce.ensemble.stages import Learned, Stages
from onmt_studentforce.model.storage.folder import INDEX, read_metadata, read_weights, write_folder
from onmt_studentforce.model.storage.metadata import Metadata
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.support.events import Notice


class KeptModel:
    """Only a model that `fill` has kept of these words is replaced unasked."""

    def __init__(self, folder: Path, stages: Stages, overwrite: bool) -> None:
        self._folder, self._stages, self._old = folder, stages, None
        try:
            old = read_metadata(folder) if (folder / INDEX).exists() else None
            lemmas = {row.lemma for row in stages.rows}
            if old and old.rounds and 4 * sum(map(old.attested.has_lemma, lemmas)) >= old.lemmas:
                self._old = old, {x.sha256: read_weights(folder, x) for x in old.members}
        except InputError:
            if not overwrite:
                raise
        check_folder(folder, may_replace=overwrite or bool(self._old))

    def next_round(self) -> Learned | None:
        """The model after a brief training, or None if it has to be trained afresh."""
        if not self._old:
            return None
        learned, (changed, _) = (
            next_round(self._stages, *self._old),
            changed_rows(self._stages, self._old[0]),
        )
        going_on = f"Going on from {self._folder}, with {len(changed)} new or corrected forms."
        afresh = f"The table or the options have changed too much to go on from {self._folder}."
        self._stages.listen(Notice(going_on if learned else afresh))
        return learned

    def store(self, metadata: Metadata, weights: Mapping[str, bytes]) -> None:
        """Put this model in the folder."""
        if not self._folder.exists():
            self._folder.mkdir(parents=True)
            self._stages.readers.restrict(self._folder)
        write_folder(self._folder, metadata, weights, self._stages.readers)
