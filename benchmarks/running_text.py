"""Scores old spelling, segmentation, and lemmas beside spaCy."""

import argparse
import re
import tempfile
import unicodedata
from importlib import import_module
from itertools import accumulate
from pathlib import Path
from random import Random
from statistics import mean
from typing import Any

import conllu
from records import table

from onmt_studentforce import analyze, evaluate, train

# Token accuracy of the best system, by the number of training tokens (Bollmann 2019, Table 6).
OLD_SPELLING = {
    "german-ridges": {1000: 75.0, 10_000: 82.7},
    "slovene-goo300k-bohoric": {1000: 82.9, 10_000: 89.6},
}
RUNS = {1000: 3, 10_000: 1}  # each of the next so many tokens
SEGMENTATION = 93.88, 87.25  # the best morph F1 and word accuracy for Czech (Batsuren et al. 2022)
Sentences = list[conllu.TokenList]


def old_tokens(path: Path) -> list[tuple[str, str]]:
    """As published: in lower case and NFC, with no punctuation, and zeros for unchanged digits."""
    tokens = []
    for line in path.read_text("utf-8").splitlines():
        old, _, new = unicodedata.normalize("NFC", line.lower()).partition("\t")
        if re.findall(r"\d", old) == re.findall(r"\d", new):
            old, new = re.sub(r"\d", "0", old), re.sub(r"\d", "0", new)
        if all(any(unicodedata.category(c)[0] not in "PZ" for c in word) for word in (old, new)):
            tokens.append((old.strip(), new.strip()))
    return tokens


def old_spelling(data: Path, work: Path) -> None:
    with table("old_spelling", "", "Training tokens", "Ours", "Best") as row:
        for name, best in OLD_SPELLING.items():
            text, gold = (old_tokens(data / f"histnorm/{name}.{x}.txt") for x in ("train", "test"))
            for size, published in best.items():
                scores = []
                for run in range(RUNS[size]):
                    model = train(
                        text[run * size :][:size], work / f"{name}-{size}-{run}", letters="/,;~-?*"
                    )
                    found = model.predict([(old,) for old, _ in gold])
                    scores.append(
                        100 * mean(p.form == new for p, (_, new) in zip(found, gold, strict=True))
                    )
                row(name.partition("-")[0].title(), size, mean(scores), published)


def segmentation(data: Path, work: Path) -> None:
    with table("segmentation", "", "Morph F1", "Best", "Word accuracy", "Best") as row:
        folder = data / "segmentation2022"
        model = train(folder / "ces.word.train.tsv", work / "segmentation")
        gold = next(folder.glob("ces.word.test.*"))
        scores = evaluate(gold, model.predict(gold))
        row("Czech", scores.morph_f1, SEGMENTATION[0], scores.accuracy, SEGMENTATION[1])


def spacy_lemmas(learned: Sentences, dev: Sentences, test: Sentences) -> list[str]:
    """Its trainable lemmatizer, with the epoch and the least count of a rule that dev prefers."""
    spacy, results = import_module("spacy"), []
    for least in 1, 3:
        spacy.util.fix_random_seed(0)
        nlp = spacy.blank("xx")
        nlp.add_pipe(
            "trainable_lemmatizer", config={"min_tree_freq": least, "top_k": 10, "backoff": "orth"}
        )

        def docs(sentences: Sentences, nlp: Any = nlp) -> list[Any]:
            return [spacy.tokens.Doc(nlp.vocab, [t["form"] for t in s]) for s in sentences]

        def lemmas(sentences: Sentences, nlp: Any = nlp) -> list[str]:
            return [token.lemma_ for doc in nlp.pipe(docs(sentences)) for token in doc]

        examples = [
            spacy.training.Example.from_dict(doc, {"lemmas": [t["lemma"] for t in sentence]})
            for doc, sentence in zip(docs(learned), learned, strict=True)
        ]
        optimizer, right = (
            nlp.initialize(lambda own=examples: own),
            [t["lemma"] for s in dev for t in s],
        )
        epochs = round(20 * (20_000 / sum(map(len, learned))) ** 0.4)
        for epoch in range(1, epochs + 1):
            Random(epoch).shuffle(examples)
            for batch in spacy.util.minibatch(examples, 8):
                nlp.update(batch, sgd=optimizer, drop=0.2)
            if epoch % (epochs // 5) == 0:
                results.append((sum(map(str.__eq__, lemmas(dev), right)), lemmas(test)))
    return max(results)[1]


def treebank(data: Path, work: Path) -> None:
    with table(
        "treebank", "Training tokens", "Words", "spaCy 3.8", "Ours", "Ours, given the tags"
    ) as row:
        text, dev, gold = (
            conllu.parse(next(data.glob(f"ud/*-{x}.conllu")).read_text("utf-8"))
            for x in ("train", "dev", "test")
        )
        words = [token for sentence in gold for token in sentence]
        for size in 1000, 5000, sum(map(len, text)):
            learned = [
                s
                for s, total in zip(text, accumulate(map(len, text)), strict=True)
                if total - len(s) < size
            ]
            (source := work / f"{size}.conllu").write_text(
                "".join(s.serialize() for s in learned), "utf-8"
            )
            train(source, model := work / f"treebank-{size}", analyzer=True)
            systems = [spacy_lemmas(learned, dev[:150], gold)]
            for blank in ["lemma", "upos", "feats"], ["lemma"]:
                asked = (
                    conllu.TokenList(
                        [conllu.Token(t | dict.fromkeys(blank)) for t in s]
                    ).serialize()
                    for s in gold
                )
                (work / "asked").write_text("".join(asked), "utf-8")
                analyze(model, work / "asked", work / "found", overwrite=True)
                systems.append(
                    [
                        t["lemma"]
                        for s in conllu.parse((work / "found").read_text("utf-8"))
                        for t in s
                    ]
                )
            seen = {token["form"].lower() for sentence in learned for token in sentence}
            new = [
                i
                for i, t in enumerate(words)
                if t["form"].lower() not in seen and t["upos"] != "PUNCT"
            ]
            row(
                size,
                len(new),
                *(sum(own[i] != words[i]["lemma"] for i in new) for own in systems),
            )


def main() -> None:
    jobs = {job.__name__: job for job in (old_spelling, segmentation, treebank)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has histnorm/, segmentation2022/ and ud/")
    parser.add_argument("--only", nargs="+", choices=jobs, default=jobs)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        for name in options.only:
            jobs[name](options.data, Path(work))


if __name__ == "__main__":
    main()
