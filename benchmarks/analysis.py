"""Scores `analyze` on the medium sets of the 2018 shared task, on test."""

from statistics import mean

from models import LANGUAGES, parser_for, trained
from records import table

from onmt_studentforce import analyze
from onmt_studentforce.tables.table import read_table


def main() -> None:
    options = parser_for(__doc__).parse_args()
    columns = "First lemma", "First analysis", "Its mean confidence", "Among the first five"
    with table("analysis", "", *columns, means=True) as row:
        for name in LANGUAGES:
            model = trained(options, f"conll2018/{name}-train-medium", analyzer=True)
            gold, scores = read_table(options.data / f"conll2018/{name}-test").filled(), []
            for cell, found in zip(
                gold, analyze(model.folder, [x.form for x in gold]), strict=True
            ):
                keys = [(x.lemma, model.pipeline.inventory.read(x.tags).tags) for x in found]
                first, confidence = (keys[0], found[0].confidence) if found else (("", ()), 0)
                scores.append(
                    [first[0] == cell.lemma, first == cell.key, confidence, cell.key in keys[:5]]
                )
            row(name.title(), *(100.0 * mean(column) for column in zip(*scores, strict=True)))


if __name__ == "__main__":
    main()
