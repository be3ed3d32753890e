"""`analyze` on the medium sets of the 2018 shared task. Prints its scores as Markdown."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import mean

from accuracy import LANGUAGES
from measure import measure
from models import model_of
from tables import heading, row

from onmt_studentforce.model.analysis.analyzer import USUAL_WEIGHTS, Token
from onmt_studentforce.model.paradigms.ranking import Judged, fit_weights
from onmt_studentforce.tables.table import read_table

PROGRAM = sys.executable, "-m", "onmt_studentforce"


def speed(table: Path, words: Path) -> None:
    """Whole commands, start-up included."""
    heading(table.name, "Seconds")
    forms = {cell.form for cell in read_table(words).filled()}
    with tempfile.TemporaryDirectory() as work:
        Path(work, "words").write_text("".join(f"{form}\n" for form in sorted(forms)), "utf-8")
        for flags in [], ["--analyzer"]:
            command = [*PROGRAM, "train", str(table), "-o", f"{work}/model", "--overwrite", *flags]
            row(" ".join(["`train`", *flags]), measure(command).seconds)
        result = measure([*PROGRAM, "analyze", f"{work}/model", f"{work}/words"])
        row(f"`analyze`, {len(forms)} words", result.seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has conll2018/")
    parser.add_argument("models", type=Path, help="a model in this folder is not trained again")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--fit", action="store_true", help="print the weights that dev gives")
    options = parser.parse_args()
    folder, lines, trials = options.data / "conll2018", [], list[Judged]()
    heading(options.split, "First lemma", "First analysis", "Its confidence", "Among five")
    for name in LANGUAGES:
        model = model_of(folder / f"{name}-train-medium", options.models, analyzer=True)
        gold = read_table(folder / f"{name}-{'dev' if options.fit else options.split}").filled()
        tokens = [Token(cell.form) for cell in gold]
        if options.fit:
            contests = zip(model.analyzer.contests(tokens[:500]), gold, strict=False)
            trials += [(contest, [cell.key]) for contest, cell in contests]
            continue
        scores = []
        for cell, found in zip(gold, model.readings.of(tokens), strict=True):
            keys = [(x.lemma, model.inventory.read(x.tags).tags) for x in found] or [("", ())]
            confidence = found[0].confidence if found else 0
            scores.append(
                [keys[0][0] == cell.lemma, keys[0] == cell.key, confidence, cell.key in keys[:5]]
            )
        lines.append([100.0 * mean(column) for column in zip(*scores, strict=True)])
        row(name.title(), *lines[-1])
    if options.fit:
        print(fit_weights(trials, dict.fromkeys(USUAL_WEIGHTS, 0), precision=30))
    else:
        row("Mean", *map(mean, zip(*lines, strict=True)))
        speed(folder / "turkish-train-medium", folder / "turkish-train-high")


if __name__ == "__main__":
    main()
