"""Times and scores lemmas on the Hungarian treebank's test text, beside spaCy's lemmatizer."""

import sys
from importlib import import_module
from pathlib import Path
from random import Random
from typing import Any

import conllu
from measure import measure_filter
from models import parser_for, trained
from records import table

from onmt_studentforce import export

EPOCHS, ROUNDS = 20, 3
LEMMATIZE = """
import sys, spacy
nlp = spacy.load(sys.argv[1])
sentences = (text.split("\\n") for text in sys.stdin.read().strip().split("\\n\\n"))
for doc in nlp.pipe(spacy.tokens.Doc(nlp.vocab, words) for words in sentences):
    print(*(token.lemma_ for token in doc), sep="\\n")
"""
Sentences = list[conllu.TokenList]


def train_spacy(learned: Sentences, dev: Sentences, folder: Path) -> None:
    """Store its trainable lemmatizer, at the epoch and the rules that dev prefers."""
    spacy, best = import_module("spacy"), 0
    for least in 1, 3:
        spacy.util.fix_random_seed(0)
        nlp = spacy.blank("xx")
        config = {"min_tree_freq": least, "top_k": 10, "backoff": "orth"}
        nlp.add_pipe("trainable_lemmatizer", config=config)

        def docs(sentences: Sentences, nlp: Any = nlp) -> list[Any]:
            return [spacy.tokens.Doc(nlp.vocab, [t["form"] for t in s]) for s in sentences]

        examples = [
            spacy.training.Example.from_dict(doc, {"lemmas": [t["lemma"] for t in sentence]})
            for doc, sentence in zip(docs(learned), learned, strict=True)
        ]
        optimizer = nlp.initialize(lambda own=examples: own)
        for epoch in range(1, EPOCHS + 1):
            Random(epoch).shuffle(examples)
            for batch in spacy.util.minibatch(examples, 8):
                nlp.update(batch, sgd=optimizer, drop=0.2)
            if epoch % 4 == 0:
                found = (token.lemma_ for doc in nlp.pipe(docs(dev)) for token in doc)
                right = sum(map(str.__eq__, found, (t["lemma"] for s in dev for t in s)))
                if right > best:
                    best, _ = right, nlp.to_disk(folder)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--untimed", action="store_true", help="only train")
    options = parser.parse_args()
    paths = [next(options.data.glob(f"ud/*-{x}.conllu")) for x in ("train", "dev", "test")]
    learned, dev, test = (conllu.parse(path.read_text("utf-8")) for path in paths)
    model = trained(options, str(paths[0].relative_to(options.data)), analyzer=True).folder
    exported, peer, text, found = map(model.with_name, ("export", "spacy", "text", "found"))
    if not (exported / "analyzer.onnx").exists():  # `dev` spares the trial, and calibrates.
        export(model, paths[0], exported, dev=paths[1])
    if not peer.exists():
        train_spacy(learned, dev[:150], peer)
    if options.untimed:
        return
    text.write_text("".join("".join(f"{t['form']}\n" for t in s) + "\n" for s in test), "utf-8")
    words, seen = [t for s in test for t in s], {t["form"].lower() for s in learned for t in s}
    is_new = [t["form"].lower() not in seen and t["upos"] != "PUNCT" for t in words]
    systems: dict[str, tuple[list[Any], int]] = {  # each with the column of its lemmas
        "spaCy 3.8": (["-c", LEMMATIZE, peer], 0),
        "`inflector.py --analyze`": ([exported / "inflector.py", "--analyze"], 0),
        "`analyze`": (["-m", "onmt_studentforce", "analyze", model, "--n-best", "1"], 1),
    }
    columns = "Words a second", "Peak MB", f"Wrong lemmas of {sum(is_new):,} unseen words"
    with table("treebank", "", *columns) as row:
        for name, (command, column) in systems.items():
            runs = [measure_filter([sys.executable, *command], text, found) for _ in range(ROUNDS)]
            lines = [x.split("\t") for x in found.read_text("utf-8").splitlines()[column:]]
            asked = text.read_text("utf-8").splitlines()
            if len(lines) == len(asked):  # It has answered the blank lines too.
                lines = [x for x, word in zip(lines, asked, strict=True) if word]
            both = zip(lines, words, is_new, strict=True)
            wrong = sum(new and x[column] != token["lemma"] for x, token, new in both)
            best = min(runs, key=lambda run: run.seconds)
            row(name, round(len(words) / best.seconds), round(best.megabytes), wrong)


if __name__ == "__main__":
    main()
