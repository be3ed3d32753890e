"""Scores paradigm completion on the 2017 shared task's test sets."""

from models import WITH_PARADIGMS, parser_for, trained
from records import table

from onmt_studentforce import evaluate

# Test accuracy of the best entry for each language (Cotterell et al. 2017).
BEST = {
    "low": (80.4, 84.4, 76.3, 74.7, 52.0, 35.5, 46.2, 87.7),
    "medium": (90.2, 84.0, 89.5, 77.6, 84.6, 47.1, 85.7, 98.7),
}


def main() -> None:
    options = parser_for(__doc__).parse_args()
    folder = options.data / "conll2017-paradigms"
    for size, records in BEST.items():
        with table(f"paradigms_{size}", "", "Ours", "Best", means=True) as row:
            for name, best in zip(WITH_PARADIGMS, records, strict=True):
                covered, gold = (folder / f"{name}-{x}-test" for x in ("covered", "uncovered"))
                model = trained(options, f"{folder.name}/{name}-train-{size}").inflector
                found = model.predict(covered, guess=True)
                row(name.title(), evaluate(gold, found, given=covered).accuracy, best)


if __name__ == "__main__":
    main()
