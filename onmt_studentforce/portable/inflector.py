"""Runs the `model.onnx` beside this file. It needs only `pip install onnxruntime`.

    python inflector.py < words.tsv     A line has a word and, after a tab, its tags.
    Inflector().inflect("walk", "V;PST")

Written by `studentforce export`, of onmt-studentforce (MIT licence).
"""

import json
import os
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import onnxruntime

FORMAT, MODEL = 1, Path(__file__).with_name("model.onnx")
_BASE = 0xF0000  # In a string, the model's symbol n is the private character _BASE + n.
_BATCH, _CHUNK, _LONGEST, _THREADS = 128, 4096, 250, min(os.cpu_count() or 1, 4)
_TAG = re.compile(r"(?:[^;,| (){}\[\]]|[({\[][^)}\]]*[)}\]])+")
_NO_WORD = re.compile("[\0-\x1f\ud800-\udfff\U000f0000-\U0010ffff]")


class Prediction(NamedTuple):
    """A form, which is empty if the model has none, and the chance that it is right."""

    form: str
    confidence: float


class _Cell(NamedTuple):
    tags: tuple[int, ...]
    cases: list[str]  # the letter cases of training's words, commonest first
    trust: float


class Inflector:
    """An exported model. Threads may share one."""

    def __init__(self, model: str | Path | bytes = MODEL) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The products are small, so threads take whole batches.
        self.session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        card = json.loads(self.session.get_modelmeta().custom_metadata_map["inflector"])
        if card["format"] > FORMAT:
            raise ValueError("this model needs the inflector.py that was exported with it")
        self._card, self._cell = card, lru_cache(1 << 14)(self._read_tags)
        self._ids = {symbol: chr(_BASE + i) for symbol, i in card["letters"].items()}
        self._encoding = str.maketrans({} if card["reads_phones"] else self._ids)
        self._decoding = {_BASE + i: x and x + card["joint"] for i, x in enumerate(card["symbols"])}
        self._usual = re.compile(f"[{re.escape(card['usual'])}]{{1,{_LONGEST}}}").fullmatch

    def inflect(self, lemma: str, tags: str = "") -> str:
        """The likeliest form. If there is none, a ValueError says why."""
        return self._predict([(lemma, tags)])[0][0] or self._refuse(lemma, tags)

    def predict(self, pairs: Iterable[tuple[str, str]]) -> list[Prediction]:
        """A prediction for each pair of a word and its tags."""
        rows = list(pairs)
        chunks = [rows[i : i + _CHUNK] for i in range(0, len(rows), _CHUNK)]
        with ThreadPoolExecutor(_THREADS) as threads:
            parts = threads.map(self._predict, chunks) if chunks[1:] else map(self._predict, chunks)
            return [Prediction(*found) for part in parts for found in part]

    def _refuse(self, lemma: str, tags: str) -> str:
        self._read_word(normalize("NFC", lemma.strip()), self._cell(tags))
        raise ValueError("the model finds no form that ends")

    def _read_tags(self, text: str) -> _Cell:
        card, text = self._card, re.sub(r" *([(=]) *", r"\1", normalize("NFKC", text).upper())
        listed = [tag.rstrip(".") or tag for tag in _TAG.findall(text.strip())]
        if (ids := card["sets"].get(";".join(listed))) is None:
            if card["only_sets"]:
                raise ValueError(f"the order of tags matters, and training never saw {text}")
            nests = (re.fullmatch(r"([^(]*)\((.+)\)", tag) or tag for tag in listed)
            names = [name for nest in nests for name in _atoms(nest)]
            if unseen := [name for name in names if name not in card["tags"]]:
                raise ValueError(f"training never saw the tag {unseen[0]}")
            ids = sorted({card["tags"][name] for name in names} | {*card["implied"]})
        is_new = ids not in card["sets"].values()
        if is_new and any({*ids}.isdisjoint(group) for group in card["needed"]):
            raise ValueError("the tags lack a feature that training always had")
        cases: list[str] = next((own for i, own in card["cases"] if i is None or i in ids), [])
        return _Cell(tuple(ids), cases, card["new_sets"] if is_new else 1.0)

    def _read_word(self, word: str, cell: _Cell) -> tuple[str, float, str]:
        """The word as training would have had it, the trust in its form, and its own case."""
        card, case = self._card, _case_of(word)
        if (
            not word
            or _NO_WORD.search(word)
            or len(word) > _LONGEST * (1 + 4 * card["reads_phones"])
        ):
            raise ValueError("the word is empty or too long, or holds a control character")
        if case and cell.cases and case not in cell.cases:
            word = self._in_case(word, cell.cases[0])
        else:
            word, case = self._in_case(word, "lower") if card["caseless"] else word, ""
        word = word.translate(str.maketrans(card["apostrophes"]))
        letters = word.split() if card["reads_phones"] else normalize(card["reads"], word)
        if not card["copies"] or card["reads_phones"]:
            for letter in (letter for letter in letters if letter not in self._ids):
                raise ValueError(f"training never saw the letter {letter!r}")
        if card["reads_phones"]:
            return "".join(self._ids[phone] for phone in letters), cell.trust, ""
        trust = 1.0 if self._usual(word) else card["new_letters"]
        return word, cell.trust * trust, case if card["copies"] else ""

    def _in_case(self, word: str, case: str) -> str:
        dots = ("Iİ", "ıi") if self._card["dotless"] else ("", "")
        word = word.translate(str.maketrans(*dots)).lower()
        end = {"lower": 0, "title": 1, "upper": len(word)}[case]
        return word[:end].translate(str.maketrans(*dots[::-1])).upper() + word[end:]

    def _predict(self, pairs: list[tuple[str, str]]) -> list[tuple[str, float]]:
        card, results, asked = self._card, [("", 0.0)] * len(pairs), []
        stored, is_usual, is_plain = card["forms"], self._usual, not card["reads_phones"]
        for i, (word, tags) in enumerate(pairs):
            try:
                word, cell = normalize("NFC", word.strip()), self._cell(tags)
                if word in stored and (form := stored[word].get(";".join(map(str, cell.tags)))):
                    results[i] = form, 1.0
                elif is_plain and word.islower() and "lower" in cell.cases and is_usual(word):
                    asked.append((word, cell.trust, "", cell.tags, i))
                else:
                    asked.append((*self._read_word(word, cell), cell.tags, i))
            except ValueError:
                continue
        asked.sort(key=lambda each: len(each[0]))
        for start in range(0, len(asked), _BATCH):
            words, trusts, cases, tag_sets, places = zip(
                *asked[start : start + _BATCH], strict=True
            )
            found = zip(*self._search(words, tag_sets), trusts, cases, places, strict=True)
            for form, chance, trust, case, i in found:
                if form:
                    results[i] = self._in_case(form, case) if case else form, chance * trust
        return results

    def _search(
        self, words: Iterable[str], sets: tuple[tuple[int, ...], ...]
    ) -> tuple[list[str], list[float]]:
        card = self._card
        text = normalize(card["reads"], "\n".join(words)).translate(self._encoding)
        codes = np.array(text.split("\n")).view(np.int32).reshape(len(sets), -1)
        tags = np.zeros((len(sets), card["width"]), np.float32)
        tags.put([row * card["width"] + i for row, ids in enumerate(sets) for i in ids], 1)
        inputs = {"word": np.where(codes, codes - _BASE, 0), "tags": tags}
        forms, chances = self.session.run(["form", "confidence"], inputs)
        forms = np.pad(forms, ((0, 0), (0, 1)), constant_values=ord("\n") - _BASE)
        text = (forms[forms != 0] + _BASE).astype("<i4").tobytes().decode("utf-32-le")
        text = text.translate(self._decoding)
        text = normalize(card["writes"], text) if card["writes"] else text
        return [form.strip() for form in text.split("\n")[:-1]], chances.tolist()


def _atoms(tag: str | re.Match[str]) -> list[str]:
    """Split a nested tag into its parts.

    `NOM(3,SG)` stands for `NOM(3)` and `NOM(SG)`.
    """
    return [tag] if isinstance(tag, str) else [f"{tag[1]}({x})" for x in _TAG.findall(tag[2])]


def _case_of(word: str) -> str:
    if word[:1].isupper() and word[1:] == word[1:].lower():
        return "title"
    return "lower" if word.islower() else "upper" if word.isupper() else ""


def _chunks() -> Iterator[list[str]]:
    """The lines of standard input, as many at a time as have arrived."""
    rest = b""
    while block := os.read(sys.stdin.fileno(), 1 << 15):
        lines, end, rest = (rest + block).rpartition(b"\n")
        if end:
            yield lines.decode("utf-8-sig", "surrogateescape").split("\n")
    if rest:
        yield [rest.decode("utf-8-sig", "surrogateescape")]


def main() -> None:
    """Print a form and its confidence for each line, and on standard error why any has none."""
    model, pending, line = Inflector(), deque[Future[None]](), 1

    def answer(lines: list[str], first: int, before: Future[None] | None) -> None:
        pairs = [line.partition("\t")[::2] for line in lines]
        found = model._predict(pairs)
        text = "".join([f"{form}\t{chance:.3f}\n" for form, chance in found]).encode()
        if before:
            before.result()
        for i in (i for i, (form, _) in enumerate(found) if not form and lines[i].strip()):
            try:
                model._refuse(*pairs[i])
            except ValueError as cause:
                print(f"line {first + i}: {cause}", file=sys.stderr)
        sys.stdout.buffer.write(text)
        sys.stdout.buffer.flush()

    with ThreadPoolExecutor(_THREADS) as threads:
        for lines in _chunks():
            pending.append(threads.submit(answer, lines, line, pending[-1] if pending else None))
            line += len(lines)
            while len(pending) > 2 * _THREADS:
                pending.popleft().result()
        for future in pending:
            future.result()


if __name__ == "__main__":
    try:
        main()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os._exit(1)
