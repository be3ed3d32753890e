"""Scores the Czech segmentation of the 2022 shared task."""

from models import parser_for, trained
from records import table

from onmt_studentforce import evaluate

BEST = 93.88, 87.25  # the morph F1 and the word accuracy (Batsuren et al. 2022)


def main() -> None:
    options = parser_for(__doc__).parse_args()
    model = trained(options, "segmentation2022/ces.word.train.tsv").inflector
    gold = next(options.data.glob("segmentation2022/ces.word.test.*"))
    scores = evaluate(gold, model.predict(gold))
    with table("segmentation", "", "Morph F1", "Best", "Word accuracy", "Best") as row:
        row("Czech", scores.morph_f1, BEST[0], scores.accuracy, BEST[1])


if __name__ == "__main__":
    main()
