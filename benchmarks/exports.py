"""Scores each export beside its model, on the 2018 test rows whose tags training had."""

from statistics import mean

from accuracy import accuracy
from models import LANGUAGES, exported, parser_for, read_gold
from records import table

from onmt_studentforce.portable.inflector import Inflector


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--languages", nargs="+", choices=LANGUAGES, default=LANGUAGES)
    options = parser.parse_args()
    with table("exports", "", "Model", "Export", "Its mean confidence", "KB", means=True) as row:
        for name in options.languages:
            (model, folder), test = exported(options, name), f"conll2018/{name}-test"
            path = folder / "model.onnx"
            read = model.pipeline.inventory.read
            gold = [x for x in read_gold(options.data / test) if not read(x.written_tags).unseen]
            pairs = [(cell.lemma, cell.written_tags) for cell in gold]
            both = model.inflector.predict(pairs), Inflector(path).predict(pairs)
            scores = (accuracy(gold, [p.form for p in found]) for found in both)
            confidence = 100 * mean(p.confidence for p in both[1])
            row(name.title(), *scores, confidence, path.stat().st_size / 1000)


if __name__ == "__main__":
    main()
