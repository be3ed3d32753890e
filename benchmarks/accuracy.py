"""Scores the default model on the shared tasks of 2018 and 2022."""

from collections.abc import Sequence
from statistics import mean

from models import LANGUAGES, PUBLISHED, parser_for, read_gold, trained
from records import table

from onmt_studentforce.data.rows import Row
from onmt_studentforce.model.pipeline import Pipeline
from onmt_studentforce.scoring.evaluation import judge

# The best system for each language on the small sets of 2022 (Kodner et al. 2022).
BEST_OF_2022 = {
    "ara": ("Arabic", 66.6),
    "got": ("Gothic", 61.4),
    "hun": ("Hungarian", 65.0),
    "kor": ("Korean", 50.5),
    "pol": ("Polish", 78.4),
    "tur": ("Turkish", 85.8),
}
BINS = 5
Judged = list[tuple[float, bool]]  # each row's confidence, and whether it is right


def accuracy(gold: Sequence[Row], forms: Sequence[str]) -> float:
    guesses = [row._replace(form=form) for row, form in zip(gold, forms, strict=True)]
    return judge(gold, guesses, spaced=False).accuracy


def tested(model: Pipeline, gold: Sequence[Row], judged: Judged) -> float:
    """Training saw the training table alone. Rows with an unseen tag are guessed."""
    found = [result.prediction for result in model.results(gold, guess=True)]
    judged += ((p.confidence, p.form in row.forms) for p, row in zip(found, gold, strict=True))
    return accuracy(gold, [prediction.form for prediction in found])


def main() -> None:
    parser = parser_for(__doc__)
    sizes = ["low", "medium", "high", "2022"]
    parser.add_argument("--sizes", nargs="+", choices=sizes, default=sizes)
    options = parser.parse_args()
    for size in options.sizes:
        if size == "2022":
            sets = [
                (name, f"sigmorphon2022/{x}_small.train", f"sigmorphon2022/{x}.gold", best)
                for x, (name, best) in BEST_OF_2022.items()
            ]
        else:
            best = {x: PUBLISHED["accuracy"][x][size][0] for x in LANGUAGES}
            sets = [
                (x.title(), f"conll2018/{x}-train-{size}", f"conll2018/{x}-test", best[x])
                for x in LANGUAGES
            ]
        judged = Judged()
        with table(f"inflection_{size}", "", "Ours", "Best", means=True) as row:
            for name, rows, test, record in sets:
                model = trained(options, rows).pipeline
                row(name, tested(model, read_gold(options.data / test), judged), float(record))
        with table(f"confidence_{size}", "Confidence", "Words", "Mean", "Right") as row:
            for i in range(BINS):
                own = [x for x in judged if min(int(x[0] * BINS), BINS - 1) == i]
                means = (100.0 * mean(column) for column in zip(*own, strict=True))
                row(f"{i / BINS:g} to {(i + 1) / BINS:g}", len(own), *means)


if __name__ == "__main__":
    main()
