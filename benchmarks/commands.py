"""Times whole commands of the default model and its export on every core, beside CTranslate2."""

import argparse
import sys
import tempfile
from pathlib import Path

from measure import Measurement, measure, measure_filter
from records import table
from systems import BIN, Onmt

from onmt_studentforce.commands.corpus_files import write_corpus
from onmt_studentforce.data.rows import Row
from onmt_studentforce.data.tasks.inflection import Inflection
from onmt_studentforce.experiments.recipe import load_recipe
from onmt_studentforce.experiments.sources import Sources
from onmt_studentforce.support.process import cores
from onmt_studentforce.tables.table import read_table

PROGRAM = sys.executable, "-m", "onmt_studentforce"
TRANSLATE = """
import sys, ctranslate2
translator = ctranslate2.Translator(sys.argv[1], inter_threads=int(sys.argv[4]), intra_threads=1)
translator.translate_file(sys.argv[2], sys.argv[3], beam_size=4, max_batch_size=256)
"""


def many_rows(sources: Sources) -> list[Row]:
    """The rows of English high, with ten different first letters."""
    rows = read_table(sources.path("conll2018/english-train-high")).rows
    return [r._replace(lemma=letter + r.lemma[1:]) for letter in "bcdfglmprs" for r in rows]


def time_commands(sources: Sources, size: str, work: Path) -> dict[str, Measurement]:
    rows, model, export = (
        sources.path(f"conll2018/english-train-{size}"),
        work / size,
        work / f"{size}-onnx",
    )
    lines, output = [f"{r.lemma}\t{r.written_tags}\n" for r in many_rows(sources)], work / "out.tsv"
    timed = {
        "`train`": measure([*PROGRAM, "train", rows, "-o", model]),
        "`export`": measure([*PROGRAM, "export", model, rows, "-o", export]),
    }
    for name, count in ("100,000 rows", len(lines)), ("one word", 1):
        (words := work / "words.tsv").write_text("".join(lines[:count]), "utf-8")
        for what, folder in ("", model), (" with the export", export):
            flags = "-o", output, "--overwrite"
            timed[f"`predict`{what}, {name}"] = measure(
                [*PROGRAM, "predict", folder, words, *flags]
            )
        timed[f"`inflector.py`, {name}"] = measure_filter(
            [sys.executable, export / "inflector.py"], words, output
        )
    return timed


def time_ctranslate2(sources: Sources, work: Path) -> Measurement:
    """The `stock` recipe's Transformer, widened to about as many weights as our ensemble has."""
    recipe = load_recipe("stock")["systems"]["transformer"]
    options = recipe["options"] | recipe["by_size"]["low"] | {"made_up_rate": 0.9, "num_workers": 0}
    system = Onmt(work, read_table(sources.path("conll2018/english-train-low")).rows)
    system.train(**options | {"hidden_size": 96, "word_vec_size": 96, "transformer_ff": 256})
    model, converted = max(system.folder.glob("model_step_*.pt")), work / "ctranslate2"
    measure([BIN / "onmt_release_model", "-m", model, "-o", converted, "--format", "ctranslate2"])
    write_corpus(work / "many", {"train": Inflection().pairs(many_rows(sources))})
    files = converted, work / "many/train.src", work / "many/out"
    return measure([sys.executable, "-c", TRANSLATE, *files, str(cores())])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the shared-task files (default: download them)")
    sources, columns = Sources(parser.parse_args().data), ("100 training rows", "1,000", "Peak MB")
    with tempfile.TemporaryDirectory() as work, table("commands", "Seconds", *columns) as row:
        low, medium = (time_commands(sources, size, Path(work)) for size in ("low", "medium"))
        for name in low:
            row(name, low[name].seconds, medium[name].seconds, round(medium[name].megabytes))
        peer = time_ctranslate2(sources, Path(work))
        row("CTranslate2, 100,000 rows", peer.seconds, "", round(peer.megabytes))


if __name__ == "__main__":
    main()
