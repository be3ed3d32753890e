"""Scores `analyze` and its export on the medium sets of the 2018 shared task, on test."""

from statistics import mean

from models import LANGUAGES, exported, parser_for
from records import table

from onmt_studentforce.portable.inflector import Analysis, Analyzer
from onmt_studentforce.tables.table import read_table


def main() -> None:
    options = parser_for(__doc__).parse_args()
    columns = ["First lemma", "Its confidence", "First analysis", "Its confidence", "Among five"]
    columns += ["Export: lemma", "Analysis", "Its confidence"]
    with table("analysis", "", *columns, means=True) as row:
        for name in LANGUAGES:
            (model, folder), scores = exported(options, name), []
            gold = read_table(options.data / f"conll2018/{name}-test").filled()
            forms, read = [x.form for x in gold], model.pipeline.inventory.read
            both = model.inflector.analyze(forms), Analyzer(folder / "analyzer.onnx").analyze(forms)
            for cell, found, own in zip(gold, *both, strict=True):
                first, sure = (found[0], found[0].lemma_confidence) if found else (Analysis(), 0)
                right = [
                    (x.lemma, read(x.tags).tags) == cell.key for x in (own, first, *found[1:5])
                ]
                scores.append(
                    [first.lemma == cell.lemma, sure, right[1], first.confidence, any(right[1:])]
                    + [own.lemma == cell.lemma, right[0], own.confidence]
                )
            row(name.title(), *(100.0 * mean(column) for column in zip(*scores, strict=True)))


if __name__ == "__main__":
    main()
