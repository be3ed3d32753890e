"""Every option of `studentforce`. This imports nothing heavy, so that --help is quick."""

import argparse
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from onmt_studentforce.config.defaults import LOCAL_HOST, MIN_CONFIDENCE, PORT
from onmt_studentforce.config.training_options import TrainingOptions


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    """Parse a command line. A value such as -,lemma,form is not taken for a flag."""
    joined: list[str] = []
    for argument in arguments:
        if joined[-1:] in (["--columns"], ["--letters"]) and argument[:2] != "--":
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return build_parser().parse_args(joined)


def keywords(options: argparse.Namespace) -> dict[str, Any]:
    """All options, as the keywords of the command's function."""
    return {name: value for name, value in vars(options).items() if name != "command"}


def reading_options(options: argparse.Namespace) -> dict[str, Any]:
    """The options for reading tables, as keywords."""
    names = "columns", "encoding", "sheet", "header", "letters", "endings"
    return {name: getattr(options, name) for name in names}


def build_parser() -> argparse.ArgumentParser:
    """The parser of all subcommands."""
    parser = argparse.ArgumentParser(
        prog="studentforce", description="Learn to inflect or transcribe words from a small table."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    reading = argparse.ArgumentParser(add_help=False)
    group = reading.add_argument_group("reading tables")
    group.add_argument(
        "--columns",
        metavar="ROLES",
        help="the columns in order, as in lemma,form,tags or lemma,form,feature,feature; "
        "- skips one (default: found out)",
    )
    group.add_argument("--encoding", default="utf-8", help="of text files (default: utf-8)")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook (default: found out)")
    group.add_argument(
        "--header",
        type=int,
        metavar="LINE",
        help="the header's line, or 0 for none (default: found out)",
    )
    group.add_argument(
        "--letters",
        metavar="SIGNS",
        help="those of / , ; ~ - ? * that are letters in the forms, or none (default: found out)",
    )
    group.add_argument(
        "--endings", action="store_true", help="add a form such as -aan to its lemma"
    )

    def command(name: str, text: str, reads_tables: bool = True) -> Any:
        parents = [reading] if reads_tables else []
        return commands.add_parser(name, help=text, description=text, parents=parents).add_argument

    def training_options(add: Any) -> None:
        for field in fields(TrainingOptions):
            add(f"--{field.name.replace('_', '-')}", default=field.default, **field.metadata)

    def filling_options(add: Any) -> None:
        add("--overwrite", action="store_true", help="replace FILE")
        add(
            "--guess",
            action="store_true",
            help="fill also what training never showed: a tag, a letter or a whole cell",
        )
        add(
            "--guesses",
            metavar="FILE",
            help="list the guesses too, with confidences and runners-up",
        )

    def other_tables(add: Any) -> None:
        dev = "rows to choose and score by (default: a tenth of TABLE)"
        related = "rows of another language to learn from too; they are never scored"
        add("--dev", metavar="TABLE", help=dev)
        add("--related", metavar="TABLE", help=related)

    add = command("train", "train a model on a table of lemmas, forms and tags")
    add("table", metavar="TABLE")
    add("-o", "--output", required=True, metavar="MODEL_DIR")
    other_tables(add)
    add("--words", metavar="FILE", help="the language's words, one a line, perhaps with counts")
    add("--analyzer", action="store_true", help="learn to `analyze` forms too")
    add("--overwrite", action="store_true", help="replace the model in MODEL_DIR")
    training_options(add)

    add = command("fill", "train on a table's given forms, and fill its gaps")
    add("table", metavar="TABLE")
    add("-o", "--output", required=True, metavar="FILE", help="text, or .xlsx to shade the guesses")
    other_tables(add)
    add("--keep", metavar="MODEL_DIR", help="store the model, so that the next round is quick")
    add("--classes", metavar="FILE", help="list the groups of words that inflect alike")
    add(
        "--accept",
        type=float,
        metavar="CONFIDENCE",
        help="mark guesses this sure as accepted, to be learned",
    )
    filling_options(add)
    training_options(add)

    add = command("check", "list a table's doubtful forms, worst first")
    add("table", metavar="TABLE")
    add(
        "-o",
        "--output",
        metavar="FILE",
        help=".xlsx for a marked copy of the table, or text for the list",
    )
    add("--overwrite", action="store_true", help="replace FILE")
    training_options(add)

    add = command("serve", "answer for a table's gaps in a browser, while a model learns")
    add("table", metavar="TABLE", help="each answer is saved to it")
    add(
        "--host",
        default=LOCAL_HOST,
        metavar="ADDRESS",
        help="0.0.0.0 lets in others on the network (default: this machine alone)",
    )
    add("--port", type=int, default=PORT, metavar="N", help=f"0 takes a free one (default: {PORT})")
    add("--keep", metavar="MODEL_DIR", help="store the model here (default: in your cache)")
    training_options(add)

    add = command("publish", "make a page to look words up, a spell checker and a word list")
    add("table", metavar="TABLE")
    add("-o", "--output", required=True, metavar="DIR")
    add("--language", required=True, metavar="CODE", help="such as phl or es-MX")
    add("--title", metavar="TEXT", help="of the page (default: the table's name)")
    add(
        "--min-confidence",
        type=float,
        default=MIN_CONFIDENCE,
        metavar="P",
        help="that a guess needs for the spell checker and the word list (default: %(default)s)",
    )
    add("--overwrite", action="store_true", help="replace those files in DIR")

    add = command("predict", "fill in a table's missing forms")
    add("folder", metavar="MODEL_DIR", help="or the folder of an export")
    add("table", metavar="TABLE", nargs="?", default="-", help="(default: standard input)")
    add("-o", "--output", metavar="FILE", help="text or .xlsx (default: standard output)")
    add("--append", metavar="LEXICON", help="add an entry for each word that LEXICON lacks")
    filling_options(add)
    add("--all", action="store_true", help="predict the forms that are given, too")
    add("--confidence", action="store_true", help="add a column: the chance of being right")
    add(
        "--n-best",
        type=_count,
        metavar="N",
        help="N forms, with their confidences; in a lexicon, N entries",
    )
    add("--paradigm", action="store_true", help="give each lemma's whole table")
    add("--pos", metavar="TAG", help="with --paradigm, the part of speech of rows that name none")

    add = command("analyze", "find the lemmas and tags of words", False)
    add("folder", metavar="MODEL_DIR", help="a model that was trained with --analyzer")
    add(
        "file",
        metavar="FILE",
        nargs="?",
        default="-",
        help="one word a line, or CoNLL-U (default: standard input)",
    )
    add("-o", "--output", metavar="FILE", help="(default: standard output)")
    add("--overwrite", action="store_true", help="replace the output")
    add("--n-best", type=_count, metavar="N", help="at most N analyses of a word (default: all)")
    add("--lemmas", metavar="FILE", help="a dictionary, in place of any list that the model has")
    add("--encoding", default="utf-8", help="of text files (default: utf-8)")

    add = command("export", "distil a model into one small ONNX file, with a program to run it")
    add("folder", metavar="MODEL_DIR")
    add("table", metavar="TABLE", help="the one that it was trained on")
    add("-o", "--output", required=True, metavar="DIR")
    add(
        "--dev",
        metavar="TABLE",
        help="rows to score by (default: a trial without a tenth of TABLE)",
    )
    add("--overwrite", action="store_true", help="replace the export in DIR")
    add("--jobs", type=_count, metavar="N", help="networks trained at once (default: one per core)")

    add = command("evaluate", "score predictions against gold forms")
    add("gold", metavar="GOLD")
    add(
        "predicted", metavar="PREDICTED", help="a table, or the output of analyze or onmt_translate"
    )
    add("other", metavar="OTHER", nargs="?", help="a second system's predictions, to compare with")
    add("--given", metavar="TABLE", help="the table that was filled: its forms are not scored")
    add("--tokens", action="store_true", help="count every row, as for running text")
    add("--by-tag", action="store_true", help="list the errors of every tag, not the worst five")
    add("--json", action="store_true")

    add = command("prepare", "write a corpus, a vocabulary and a config for onmt_train")
    add("table", metavar="TABLE")
    add("-o", "--output", required=True, metavar="DIR")
    add("--dev", metavar="TABLE")
    add("--test", metavar="TABLE")
    add("--overwrite", action="store_true", help="replace files in DIR that differ")

    add = command("words", "turn the output of onmt_translate back into words", False)
    add("file", metavar="FILE", nargs="?", default="-", help="(default: standard input)")
    add("--spaced", action="store_true", help="keep the spaces between symbols, as for phones")

    add = command("reproduce", "run a paper's grid of experiments, and write its report", False)
    add(
        "recipe",
        metavar="RECIPE",
        help="a packaged recipe, such as figure2, figure3, figure4 or loops, or a YAML file",
    )
    add("-o", "--output", required=True, metavar="DIR")
    add(
        "--data", metavar="DIR", help="a folder with the shared-task files (default: download them)"
    )
    add("--languages", nargs="+", metavar="NAME")
    add("--sizes", nargs="+", metavar="SIZE", help="low, medium or high")
    add("--seeds", type=_count, metavar="N", help="seeds 1 to N")
    add("--systems", nargs="+", metavar="NAME", help="some of the recipe's systems")
    add("--student-forcing", nargs="+", metavar="P", help="these values, not the recipe's")
    add("--counter", nargs="+", metavar="MODE", help="these modes, not the recipe's")
    add("--set", nargs="+", default=[], metavar="KEY=VALUE", help="change options of onmt_train")
    add("--table", nargs=3, metavar=("TRAIN", "DEV", "TEST"), help="your own data, as the language")
    add("--results", metavar="CSV", help="a table of finished runs, which are not repeated")
    add("--jobs", type=_count, metavar="N", help="runs at once (default: one per core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add("--overwrite", action="store_true", help="replace report files in DIR that were edited")
    add("--dry-run", action="store_true", help="count the runs and estimate their time")

    add = command("report", "rebuild the report from a table of results", False)
    add("results", metavar="CSV")
    add("-o", "--output", required=True, metavar="DIR")
    add("--overwrite", action="store_true", help="replace files in DIR that differ")
    return parser
