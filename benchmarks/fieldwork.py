"""Scores the tables from fieldwork of the 2021 shared task, on test."""

from statistics import mean

from models import FIELDWORK, parser_for, trained
from records import table

from onmt_studentforce import evaluate
from onmt_studentforce.tables.table import read_table

# Test accuracy of the best system for each language (Pimentel, Ryskina et al. 2021).
RECORD = {"see": 90.65, "vro": 98.26, "evn": 59.12}


def main() -> None:
    options = parser_for(__doc__).parse_args()
    with table("fieldwork", "", "Ours", "Its mean confidence", "Best") as row:
        for code, name in FIELDWORK.items():
            model = trained(options, f"sigmorphon2021/{code}.train").inflector
            gold = options.data / f"sigmorphon2021/{code}.test"
            found = model.predict(
                [(x.lemma, x.written_tags) for x in read_table(gold).rows], guess=True
            )
            expected = 100 * mean(prediction.confidence for prediction in found)
            row(name, evaluate(gold, found).accuracy, expected, RECORD[code])


if __name__ == "__main__":
    main()
