"""Predictions as the entries of a lexicon."""

from dataclasses import dataclass

from onmt_studentforce.commands.filling.outputs import Outputs
from onmt_studentforce.model.doubts import Doubt, DoubtKind
from onmt_studentforce.model.predictions import Result
from onmt_studentforce.tables.files.lexicon import Lexicon
from onmt_studentforce.tables.reading import Reading, Role
from onmt_studentforce.tables.table import TableStream


@dataclass(frozen=True)
class Entries:
    """How predictions are written as entries."""

    layout: Lexicon
    spells: bool  # The words are predicted, from their phones.
    n_best: int
    takes_blanks: bool  # A word may hold one.

    @classmethod
    def of(
        cls, table: TableStream, trained: Reading, outputs: Outputs, n_best: int
    ) -> "Entries | None":
        """A lexicon keeps its layout, and a plain list takes the training table's. Else None."""
        reading, dialect = table.reading, table.grid.dialect
        like = trained if reading.roles == [Role.LEMMA] and not table.header else reading
        is_csv = outputs.table and outputs.table.path.suffix.lower() == ".csv"
        if not like.lexicon or not dialect or dialect.is_csv or is_csv or outputs.is_workbook:
            return None
        return cls(
            like.lexicon, like.roles[0] is Role.FORM, n_best, bool(like.lexicon.gap.strip(" "))
        )

    def vetted(self, result: Result) -> Result:
        """The result, without its form if its word cannot be an entry."""
        word = result.prediction.form if self.spells else result.row.lemma
        if len(word.split()) > 1 and not self.takes_blanks:
            return result.refused(Doubt(DoubtKind.HAS_BLANK))
        return result

    def ranked(self, result: Result) -> list[tuple[str, float]]:
        """The predicted forms that get an entry, with their confidences."""
        prediction = result.prediction
        others = [pair for pair in prediction.alternatives[: self.n_best - 1] if pair[1]]
        return [(prediction.form, prediction.confidence), *others] if prediction.form else []

    def lines(self, result: Result) -> list[str]:
        """The entries, each with its line end. A word with no form has none."""
        given = result.row.written_lemma
        return self.layout.entries(
            [
                (form, given, chance) if self.spells else (given, form, chance)
                for form, chance in self.ranked(result)
            ]
        )
