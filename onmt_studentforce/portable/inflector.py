"""Runs the `model.onnx` beside this file. It needs Python 3.9 and `pip install onnxruntime`.

    python inflector.py < words.tsv     A line has a word and, after a tab, its tags, in UTF-8.
    Inflector().inflect("walk", "V;PST")

With an `analyzer.onnx` there too:

    python inflector.py --analyze < words.txt
    Analyzer().analyze(["walked"])

Written by `studentforce export`, of onmt-studentforce (MIT licence).
"""

# This file and inflector.js repeat the rules of the package's pipeline and analyzer, as they have
# to stand alone. tests/commands/test_runners.py holds both to those.
# ruff: noqa: B905
from __future__ import annotations

import json
import math
import os
import re
import sys
from base64 import b64decode
from bisect import bisect
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import chain, combinations
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import category, normalize
from zlib import crc32

import numpy as np
import onnxruntime

FORMAT, MODEL = 2, Path(__file__).with_name("model.onnx")
ANALYZER = MODEL.with_name("analyzer.onnx")
NEW, KNOWN, GIVEN = range(3)  # The table lacks the word, has it, or has this very form of it.
_BATCH, _CHUNK, _THREADS = 128, 2048, min(os.cpu_count() or 1, 4)
_END = 1  # No form has this symbol, so it can part them.
_CASES = "lower", "title", "upper"

Doubt = tuple[str, str]  # its kind and its subject
Answer = tuple[str, float, tuple[Doubt, ...], int]  # in NFC, and last NEW, KNOWN or GIVEN
_NO_ANSWER: Answer = "", 0.0, (("NO_ANSWER", ""),), NEW


class _Guess(NamedTuple):
    form: str
    confidence: float


class Prediction(_Guess):
    """A form, which is empty if the model has none, and the chance that it is right."""

    doubts: tuple[str, ...] = ()  # a sentence for each reason to distrust the form, or to give none
    reason = ""  # what the form follows


class Analysis(NamedTuple):
    """A word's likeliest reading, and the chance that it is right. It is empty if none fits."""

    lemma: str = ""
    tags: str = ""
    confidence: float = 0.0


class _Cell(NamedTuple):
    """What a row's tags mean."""

    key: str  # the tags, as the table would have them
    columns: list[int]
    doubts: list[Doubt]
    cases: list[str]  # of training's words, the commonest first
    plain_cases: set[str]  # in which a plain word needs no change and raises no doubt
    size: int  # how many tags were written


class _Part(NamedTuple):
    """A word, or a part of a compound."""

    readable: str  # for the network, if that is to be asked
    status: int
    stored: Sequence[Any] = ()  # a form and its confidence


class _Plan(NamedTuple):
    """What to ask about a word, and how to write the form as the word was written."""

    doubts: list[Doubt]
    parts: Sequence[_Part] = ()
    word: str = ""
    case: str = ""
    apostrophes: tuple[str, str] = "", ""


class _Tags:
    """Reads tags as the model's table has them."""

    def __init__(self, card: dict[str, Any]) -> None:
        self._card, self._sets = card, {frozenset(tags) for tags in card["sets"]}
        self._known = {tag for tags in self._sets for tag in tags}
        self._precedes = {(a, b) for a, b in card["precedes"]}

    def read(self, written: str) -> _Cell:
        """Understand a row's tags."""
        card, written = self._card, _clean(written)
        listed = _listed(";".join(map(self._undotted, _split_tags(written))))
        resolved = (self._resolve(tag, i, len(listed)) for i, tag in enumerate(listed))
        ordered = _listed(";".join(resolved), card["order"])
        tags, lacking = {*_atoms(ordered), *card["implied"]}, []
        for name, values in card["required"]:
            if name not in map(_name, tags):
                tags.update(values if len(values) == 1 else ())
                lacking += [name.lower()] * (len(values) > 1)
        count = len({*_atoms(_listed(written))})
        doubts = [] if count > card["most_tags"] else self._doubts(tags, ordered, lacking, written)
        cases = card["cases"].get(self._part_of_speech(tags), [])
        plain = set() if doubts or count > card["most_tags"] else {"", *(cases or _CASES)}
        columns = [card["columns"][tag] for tag in tags if tag in card["columns"]]
        return _Cell(";".join(sorted(tags)), columns, doubts, cases, plain, count)

    def _undotted(self, tag: str) -> str:
        """`nom.pl` is two tags, unless it is known as one."""
        known, parts = self._card["by_value"].keys(), _normal_tag(tag).split(".")
        return ";".join(parts) if _normal_tag(tag) not in known and known >= {*parts} else tag

    def _resolve(self, tag: str, place: int, count: int) -> str:
        """`PAST` may stand for `TENSE=PAST`, and the reverse, where nothing else is meant."""
        card, name = self._card, _name(tag)
        options, features = card["by_value"].get(_value(tag), []), card["features"]
        if tag in options or name in features:
            return tag
        if name:
            options = [
                other
                for other in options
                if (_name(other).startswith((name, "FEATURE_")) or name.startswith(_name(other)))
                and not any(other in group for group in card["order"])
            ]
        if len(options) > 1 and count == len(features):
            options = [x for x in options if x == f"{features[place]}={_value(tag)}"]
        return str(options[0]) if len(options) == 1 else tag

    def _doubts(
        self, tags: set[str], ordered: list[str], lacking: list[str], written: str
    ) -> list[Doubt]:
        is_new = bool(self._known) and tags not in self._sets
        if is_new and self._names_no_cell(tags):
            return [("NO_CELL", "")]
        doubts = [("UNSEEN_TAG", self._with_nearest(x, tags)) for x in sorted(tags - self._known)]
        doubts = doubts or [("MISSING_FEATURE", name) for name in lacking]
        for a, b in combinations(ordered, 2):
            if (b, a) in self._precedes and (a, b) not in self._precedes:
                return [*doubts, ("TAG_ORDER", f"{b} before {a}")]
        return doubts or [("UNSEEN_CELL", written)] * (is_new and self._card["has_all_cells"])

    def _names_no_cell(self, tags: set[str]) -> bool:
        cell = tags.difference(self._card["word_tags"].get(self._part_of_speech(tags), ()))
        if not cell.issubset(self._card["parts_of_speech"]):
            return False
        cell, cells = cell & self._known, [{*other} for other in self._card["cells"]]
        return not tags or cell not in cells and any(cell <= other for other in cells)

    def _with_nearest(self, tag: str, tags: set[str]) -> str:
        def closeness(other: str) -> float:
            completes = tags - {tag} | {other} in self._sets
            same_column = bool(_name(tag)) and _name(tag) == _name(other)
            return _similarity(_value(tag), _value(other)) + 0.3 * completes + same_column

        nearest = max(sorted(self._known - tags), key=closeness, default=None)
        return f"{tag} (the nearest is {nearest})" if nearest else tag

    def _part_of_speech(self, tags: set[str]) -> str:
        names = [
            re.sub("^(U?POS|PART_OF_SPEECH|WORD_CLASS|CATEGORY)=", "", x) for x in sorted(tags)
        ]
        for own in names, [name.split(".")[0] for name in names]:
            if found := [name for name in own if name in self._card["parts_of_speech"]]:
                return min(found, key=lambda name: name[0] not in "NV" and name[:3] != "ADJ")
        return ""


class Network:
    """A graph, and the card that says what its numbers mean. Threads may share one."""

    def __init__(self, session: Any, card: dict[str, Any]) -> None:
        self.session, self.card, self._letters = session, card, card["letters"]
        self._kind = lru_cache(1 << 14)(self._kind_of)
        self._words = _digests(card["words"])
        plain = f"[{re.escape(card['plain'])}]{{1,{card['longest']}}}" if card["plain"] else "(?!)"
        self._is_plain = re.compile(plain).fullmatch

    def _marks_of(self, word: str) -> set[str]:
        """Find the kinds of character in a word, with its main script, and what it mixes."""
        counts = Counter(filter(None, map(self._kind, word)))
        marks, scripts = {*counts}, sorted(mark for mark in counts if mark.endswith(" letters"))
        if len(scripts) > 1:
            marks = marks - {*scripts} | {max(scripts, key=counts.__getitem__), "several scripts"}
        if _case_of(word) == "mixed" and not self.card["caseless"]:
            marks.add("a capital inside")
        return marks

    def _kind_of(self, character: str) -> str:
        kinds = self.card["kinds"].items()
        return next((kind for kind, edges in kinds if bisect(edges, ord(character)) % 2), "")

    def _in_case(self, word: str, case: str) -> str:
        def upper(text: str) -> str:
            return (text.replace("i", "İ") if self.card["dotless"] else text).upper()

        if case == "upper":
            return upper(word)
        word = (word.replace("I", "ı").replace("İ", "i") if self.card["dotless"] else word).lower()
        if case == "lower":
            return word
        first = next((i for i, letter in enumerate(word) if letter.islower()), len(word))
        return word[:first] + upper(word[first : first + 1]) + word[first + 1 :]

    def _spelled(self, form: str, word: str) -> str:
        """Spell a form as training did, unless its word is in the other Unicode form."""
        if form.isascii():
            return form
        card = self.card
        decomposed, usual = card["spelling"]
        if card["writes_phones"]:
            return " ".join(usual.get(phone, phone) for phone in form.split(" "))
        if card["copies"] and (composed := normalize("NFC", word)) != normalize("NFD", word):
            usual = usual if decomposed == (word != composed) else {}
            decomposed = word != composed
        if not usual:
            return normalize("NFD", form) if decomposed else form
        starts = [i for i, c in enumerate(form) if not i or category(c)[0] != "M"]
        letters = []
        for letter in (form[a:b] for a, b in zip(starts, [*starts[1:], len(form)])):
            own = normalize("NFD", letter) if decomposed else letter
            letters.append(usual.get(letter, own[0] + usual.get(own[1:], own[1:])))
        return "".join(letters)

    def _symbols(self, words: Iterable[str]) -> Sequence[Sequence[str]]:
        card, text = self.card, "\n".join(words)
        text = self._in_case(text, "lower") if card["caseless"] else text
        if card["reads_phones"]:
            return [word.split(" ") for word in text.split("\n")]
        return (normalize("NFD", text) if card["decomposed"] else text).split("\n")

    def search(self, queries: Sequence[tuple[str, list[int]]]) -> list[Answer]:
        """Run the graph on words and the columns of their tags, in batches of like length."""
        found, lengths = [_NO_ANSWER] * len(queries), [len(word) for word, _ in queries]
        order = sorted(range(len(queries)), key=lengths.__getitem__)
        for start in range(0, len(order), _BATCH):
            places = order[start : start + _BATCH]
            forms, (chances,) = self.run([queries[i] for i in places], ["confidence"])
            for i, form, chance in zip(places, forms, chances.tolist()):
                if form:
                    found[i] = form, chance, (), NEW
        return found

    def run(
        self, queries: Sequence[tuple[str, list[int]]], outputs: list[str]
    ) -> tuple[list[str], list[Any]]:
        """Run the graph on one batch, for its forms and these other `outputs`."""
        card, words = self.card, self._symbols([word for word, _ in queries])
        symbols, lengths = [*chain.from_iterable(words)], np.array([*map(len, words)])
        unseen = [*{*symbols} - self._letters.keys()]  # They count back from the list's end.
        ids = self._letters | {symbol: -1 - i for i, symbol in enumerate(unseen)}
        word = np.zeros((len(words), lengths.max()), np.int32)
        word[np.arange(word.shape[1]) < lengths[:, None]] = [*map(ids.__getitem__, symbols)]
        tags, width = np.zeros((len(words), card["width"]), np.float32), card["width"]
        tags.put([row * width + i for row, (_, own) in enumerate(queries) for i in own], 1)
        forms, *rest = self.session.run(["form", *outputs], {"word": word, "tags": tags})
        forms = np.column_stack([forms, np.full(len(words), _END)])
        texts = ["", "\n", *card["symbols"][2:], *unseen[::-1]]
        text = (" " * card["writes_phones"]).join(np.array(texts, object)[forms[forms != 0]])
        found = [form.strip() for form in normalize("NFC", text).split("\n")[:-1]]
        if card["stem"] in text:  # It stands for a second copy of what the form has of its word.
            found = [x.replace(card["stem"], _shared(w, x)) for (w, _), x in zip(queries, found)]
        return found, rest


class Runner(Network):
    """Answers words and tags."""

    def __init__(self, session: Any, card: dict[str, Any]) -> None:
        super().__init__(session, card)
        self._cell, self._given = lru_cache(1 << 14)(_Tags(card).read), _digests(card["given"])

    def answers(self, pairs: Sequence[tuple[str, str]], guess: bool = False) -> list[Answer]:
        """Answer each pair of a word and its tags, on several cores if they are many."""
        if len(pairs) <= _CHUNK:
            return self._answers(pairs, guess)
        with ThreadPoolExecutor(_THREADS) as threads:
            starts = range(0, len(pairs), _CHUNK)
            parts = threads.map(lambda i: self._answers(pairs[i : i + _CHUNK], guess), starts)
            return list(chain.from_iterable(parts))

    def _answers(self, pairs: Sequence[tuple[str, str]], guess: bool) -> list[Answer]:
        plans, queries = list["_Plan | None"](), list[tuple[str, list[int]]]()
        for word, tags in pairs:
            word, cell = normalize("NFC", word), self._cell(tags)
            is_plain = self._is_plain(word) and _case_of(word) in cell.plain_cases
            if is_plain and word_digest(word) not in self._words and word not in self.card["forms"]:
                plans.append(None)  # Most words have nothing to adapt, look up or doubt.
                queries.append((word, cell.columns))
            else:
                plans.append(plan := self._plan(_clean(word), cell, guess))
                queries += [(part.readable, cell.columns) for part in plan.parts if part.readable]
        found = iter(self.search(queries))
        return [self._answer(plan, found) if plan else next(found) for plan in plans]

    def _plan(self, word: str, cell: _Cell, guess: bool) -> _Plan:
        """Adapt a word to training, look it up, and find what to doubt."""
        card, known = self.card, self.card["own_apostrophes"]
        if fault := self._fault(word, cell):
            return _Plan([("BAD_ROW", fault)])
        word = " ".join(word.split()) if card["reads_phones"] else word
        case, new = "", ""
        if word_digest(word) not in self._words:
            new = "".join(c for c in word if known and c in card["apostrophes"] and c not in known)
            if cell.cases and (own := _case_of(word)) in _CASES and own not in cell.cases:
                case = own
            word = self._rewritten(word, case and cell.cases[0], (new, known[:1]))
        parts, doubts = self._look_up(word, cell)
        if self._any(doubts, "BLOCKS") or not guess and self._any(doubts, "NEEDS_GUESS"):
            return _Plan(doubts)
        if not card["copies"]:
            return _Plan(doubts, parts, word)
        return _Plan(doubts, parts, word, case, (new and known[0], new[:1]))

    def _fault(self, word: str, cell: _Cell) -> str:
        card = self.card
        if not word:
            return "the lemma is missing"
        if control := re.search("[\0-\x1b\x7f]", word):
            if control[0] in "\t\r\n":
                return "a word holds a tab or a line break"
            return f"a word holds the control character {control[0]!r}"
        if (length := len(word.split() if card["reads_phones"] else word)) > card["longest"]:
            return f"the lemma has {length} characters, and the limit is {card['longest']}"
        if cell.size > card["most_tags"]:
            return f"the row has {cell.size} tags, and the limit is {card['most_tags']}"
        return ""

    def _look_up(self, word: str, cell: _Cell) -> tuple[list[_Part], list[Doubt]]:
        """Find the cell in the table, or else all that training never showed."""
        card, is_known = self.card, word_digest(word) in self._words
        if stored := card["forms"].get(word, {}).get(cell.key):
            return [_Part("", GIVEN, stored)], []
        readable, unseen = self._readable(word)
        if is_known and cell_digest(word, cell.key) in self._given:
            return [_Part(readable, GIVEN)], []
        shape = [] if is_known else self._shape_doubts(word)
        if card["joints"] and any(mark in ("a space", "a hyphen") for _, mark in shape):
            names = [*filter(None, re.split(f"[{re.escape(card['joints'])}]+", word))]
            if len(names) > 1:
                parts, doubts = zip(*(self._look_up(name, cell) for name in names))
                return [*chain(*parts)], [*dict.fromkeys(chain(shape, *doubts))]
        unit = "phone" if card["reads_phones"] else "letter"
        letters = [("UNSEEN_SYMBOL", f"{unit} {symbol!r}") for symbol in unseen]
        return [_Part(readable, KNOWN if is_known else NEW)], [*cell.doubts, *(letters or shape)]

    def _readable(self, word: str) -> tuple[str, list[str]]:
        """Put a word into known letters, where none are copied, and list those that are lost."""
        if self.card["copies"] or self._can_read(word):
            return word, []
        spaced, guessed, unseen = self.card["reads_phones"], [], dict[str, None]()

        def in_a_known_case(letter: str) -> str:
            cases = [] if spaced else [self._in_case(letter, case) for case in ("lower", "upper")]
            return next(filter(self._can_read, [letter, *cases]), "")

        for letter in word.split() if spaced else word:
            if not (new := in_a_known_case(letter)):
                unseen[letter] = None
                new = "" if spaced else "".join(map(in_a_known_case, normalize("NFD", letter)))
            guessed.append(new)
        return (" " * spaced).join(filter(None, guessed)), [*unseen]

    def _can_read(self, word: str) -> bool:
        return self._letters.keys() >= {*self._symbols([word])[0]}

    def _shape_doubts(self, word: str) -> list[Doubt]:
        card = self.card
        if card["marks"] is None:
            return []
        new = sorted(self._marks_of(word).difference(card["marks"]))
        return [("RARE_SHAPE" if x in card["rare_marks"] else "UNSEEN_SHAPE", x) for x in new]

    def _any(self, doubts: Iterable[Doubt], effect: str) -> bool:
        return any(effect in self.card["doubts"][kind][1] for kind, _ in doubts)

    def _rewritten(self, word: str, case: str, apostrophes: tuple[str, str]) -> str:
        for old in apostrophes[0]:
            word = word.replace(old, apostrophes[1])
        return self._in_case(word, case) if case else word

    def _answer(self, plan: _Plan, found: Iterator[Answer]) -> Answer:
        """Make one answer of what the network has `found` for a plan's parts."""
        card, doubts = self.card, tuple(plan.doubts)
        own = [next(found) if part.readable else part.stored or ("", 0) for part in plan.parts]
        if not own or not all(each[0] for each in own):
            was_asked = len(own) > 1 or any(part.readable for part in plan.parts)
            return "", 0.0, doubts + _NO_ANSWER[2] * was_asked, NEW
        chances = [
            1.0 if p.status == GIVEN and p.readable else x[1] for p, x in zip(plan.parts, own)
        ]
        form, chance, status = own[0][0], math.prod(chances), plan.parts[0].status
        if len(own) > 1:
            form, status = self._joined(plan.word, [each[0] for each in own]), NEW
        traits = {"known word": status == KNOWN, "guess": self._any(doubts, "NEEDS_GUESS")}
        if scalings := [card["calibration"][trait] for trait, holds in traits.items() if holds]:
            chance = min(max(chance, 1e-5), 1 - 1e-5)
            odds = math.log(chance / (1 - chance))
            chance = (1 + math.tanh((odds + sum(a * odds + b for a, b in scalings)) / 2)) / 2
        chance *= card["unmeasured"] if self._any(doubts, "LOWERS") else 1
        return self._rewritten(form, plan.case, plan.apostrophes), chance, doubts, status

    def _joined(self, word: str, forms: list[str]) -> str:
        """Join the forms of a compound's parts. Another script keeps the word's own joints."""
        if self.card["writes_phones"]:
            return " ".join(forms)
        if all(re.fullmatch(r"/.+/|\[.+\]", form) for form in forms):
            return forms[0][0] + " ".join(form[1:-1] for form in forms) + forms[0][-1]
        joints = re.findall(f"[{re.escape(self.card['joints'])}]+", word.strip(self.card["joints"]))
        return "".join(chain(*zip(forms, [*joints, ""])))


class Inflector(Runner):
    """An exported model. Threads may share one."""

    def __init__(self, model: str | Path | bytes = MODEL) -> None:
        super().__init__(*_opened(model))

    def inflect(self, lemma: str, tags: str = "", *, guess: bool = False) -> str:
        """Predict the likeliest form. If there is none, a ValueError says why."""
        (found,) = self.predict([(lemma, tags)], guess=guess)
        if not found.form:
            raise ValueError("; ".join(found.doubts))
        return found.form

    def predict(self, pairs: Iterable[tuple[str, str]], *, guess: bool = False) -> list[Prediction]:
        """Predict for each word and its tags. With `guess`, even if training never saw a tag."""
        rows, predictions, reasons = list(pairs), [], self.card["reasons"]
        for (word, _), (form, chance, doubts, status) in zip(rows, self.answers(rows, guess)):
            predictions.append(found := Prediction(self._spelled(form, word), chance))
            found.reason = form and reasons[status == GIVEN]
            if doubts:
                found.doubts = tuple(map(self._sentence, doubts))
        return predictions

    def filter(self, lines: list[str]) -> tuple[str, dict[int, str]]:
        """Answer each line with a form and its confidence. The doubts come by their places."""
        pairs = [line.partition("\t")[::2] for line in lines]
        found, spelled = self._answers(pairs, False), self._spelled
        text = "".join([f"{spelled(x[0], pair[0])}\t{x[1]:.3f}\n" for x, pair in zip(found, pairs)])
        return text, {i: "; ".join(map(self._sentence, x[2])) for i, x in enumerate(found) if x[2]}

    def _sentence(self, doubt: Doubt) -> str:
        return str(self.card["doubts"][doubt[0]][0]).replace("{0}", doubt[1])


class AnalysisRunner(Network):
    """Finds the lemmas and tags of words."""

    def __init__(self, session: Any, card: dict[str, Any]) -> None:
        super().__init__(session, card)
        self._set_aside = dict.fromkeys(map(ord, card["set_aside"]))

    def analyze(self, words: Iterable[str]) -> list[Analysis]:
        """Find each word's likeliest analysis."""
        words = list(words)
        adapted = {word: self._adapted(_clean(word)) for word in dict.fromkeys(words)}
        forms = dict.fromkeys(adapted.values())
        asked = [x for x in forms if x not in self.card["forms"] and self._is_readable(x)]
        found = dict(zip(asked, self.search([(form, []) for form in asked])))
        own = {
            x: self._analysis(form, *found.get(form, _NO_ANSWER)[:2]) for x, form in adapted.items()
        }
        return [own[word] for word in words]

    def _adapted(self, form: str) -> str:
        """Spell a word as training had it, or else in a letter case that training has."""
        if not form.isascii():
            form = normalize("NFC", normalize("NFD", form).translate(self._set_aside))
        if (own := _case_of(form)) not in ("title", "upper"):
            return form
        forms = {self._in_case(form, case): case for case in (own, "title", "lower")}
        attested = (x for x in forms if word_digest(x) in self._words)
        return next(chain(attested, (x for x in forms if forms[x] in self.card["cases"])), form)

    def _is_readable(self, form: str) -> bool:
        """Whether a form is a word, with any kind of character that training's had."""
        if self._is_plain(form):
            return True
        is_sign = all(category(c)[0] in "PS" for c in form)
        is_unfit = len(form) > self.card["longest"] or is_sign or "\n" in form
        return not is_unfit and not self._marks_of(form).isdisjoint(self.card["marks"])

    def _analysis(self, form: str, text: str, chance: float) -> Analysis:
        """Make an analysis of what the network has written, which has a sign around each tag."""
        card, parts = self.card, text.split(self.card["tag"])
        lemma, tags = "".join(parts[::2]).strip(), ";".join(parts[1::2])
        if form in card["forms"]:
            lemma, tags, chance = card["forms"][form]
        elif not lemma:
            if not form or any(map(str.isalpha, form)):
                return Analysis()
            kinds = {category(c)[0] for c in form}
            name = "NUM" if "N" in kinds else "PUNCT" if category(form[0])[0] == "P" else "SYM"
            return Analysis(form, name * card["is_of_treebank"], 1.0)
        elif word_digest(form) in self._words:
            chance = 1 - card["unattested"] * (1 - chance)
        elif len(form) < card["shortest"] or not self._has_usual_marks(form):
            chance *= card["unmeasured"]
        return Analysis(self._spelled(lemma, ""), card["spelled"].get(tags, tags), chance)

    def _has_usual_marks(self, form: str) -> bool:
        is_plain = self._is_plain(form) and _case_of(form) != "mixed"
        return bool(is_plain) or self._marks_of(form) <= {*self.card["marks"]}


class Analyzer(AnalysisRunner):
    """An exported analyzer. Threads may share one."""

    def __init__(self, model: str | Path | bytes = ANALYZER) -> None:
        super().__init__(*_opened(model, analyzes=True))

    def filter(self, lines: list[str]) -> tuple[str, dict[int, str]]:
        """Answer each word with a lemma, tags and a confidence, as `Inflector.filter` does."""
        found = self.analyze(lines)
        text = "".join([f"{lemma}\t{tags}\t{chance:.3f}\n" for lemma, tags, chance in found])
        return text, {i: "no analysis fits the word" for i, x in enumerate(found) if not x.lemma}


def _opened(model: str | Path | bytes, analyzes: bool = False) -> tuple[Any, dict[str, Any]]:
    """Load a file's graph and its card."""
    content = model if isinstance(model, bytes) else Path(model).read_bytes()
    if content[-8:] != checksum(content[:-8]):
        raise ValueError("the model is damaged, or needs the inflector.py that came with it")
    session = open_session(content)
    card = json.loads(session.get_modelmeta().custom_metadata_map["inflector"])
    if card["format"] != FORMAT:
        raise ValueError("this model needs the inflector.py that came with it")
    if ("tag" in card) != analyzes:
        raise ValueError("an Inflector takes model.onnx, and an Analyzer analyzer.onnx")
    return session, card


def _digests(text: str) -> set[int]:
    return {*np.frombuffer(b64decode(text), "<u4").tolist()}


def open_session(content: bytes) -> Any:
    """Load a graph. Its products are small, so threads take whole batches."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])


def checksum(content: bytes) -> bytes:
    """Compute the eight digits with which a `model.onnx` ends, from all before them."""
    return b"%08x" % crc32(content)


def word_digest(word: str) -> int:
    """Hash a lemma."""
    return crc32(word.encode("utf-8", "replace"))


def cell_digest(word: str, key: str) -> int:
    """Hash a lemma and its tags backwards, so that lemmas with one digest do not share this too."""
    return crc32(f"{word}\t{key}".encode("utf-8", "replace")[::-1])


def _clean(text: str) -> str:
    text = text.replace("\ufeff", "").strip().strip("\u200b").strip()
    return normalize("NFC", re.sub("  +", " ", text) if "  " in text else text)


def _shared(word: str, form: str) -> str:
    start, _, size = SequenceMatcher(None, word, form, autojunk=False).find_longest_match()
    return word[start : start + size]


def _case_of(word: str) -> str:
    if word.islower():
        return "lower"
    if word[:1].isupper() and word[1:].islower():
        return "title"
    cased = "".join(c for c in word if c.islower() or c.isupper())
    if cased[1:] == cased[1:].lower():
        return cased and "title"
    return "upper" if cased.isupper() else "mixed"


def _split(text: str) -> list[str]:
    """Split tags at the separators that are outside all brackets."""
    parts, depth, start = [], 0, 0
    for i, character in enumerate(text):
        depth = max(0, depth + (character in "({[") - (character in ")}]"))
        if character in ";,| " and not depth:
            parts.append(text[start:i])
            start = i + 1
    return [*filter(None, [*parts, text[start:]])]


def _split_tags(text: str) -> list[str]:
    return _split(re.sub(r" *([(=]) *", r"\1", " ".join(text.split())))


def _normal_tag(tag: str) -> str:
    return normalize("NFKC", tag).upper().rstrip(".") or tag


def _listed(text: str, order: Sequence[list[str]] = ()) -> list[str]:
    """List tags in plain capitals. The second of a group whose order matters is `SG'`."""
    tags, seen = [], [0] * len(order)
    for tag in map(_normal_tag, _split_tags(text)):
        for i in [i for i, group in enumerate(order) if tag in group][:1]:
            head, bracket, rest = tag.partition("(")
            tag = head + "'" * seen[i] + bracket + rest
            seen[i] += 1
        tags.append(tag)
    return tags


def _atoms(parts: Iterable[str], depth: int = 0) -> list[str]:
    """Split nested tags: `NOM(3,SG)` stands for `NOM(3)` and `NOM(SG)`."""
    atoms, nests, seen = [], set(), Counter[str]()
    for part in parts:
        nest = re.fullmatch(r"([^()]*)\((.+)\)", part) if depth < 10 else None
        if nest and (inner := _atoms(_split(nest[2]), depth + 1)):
            nests.add((nest[1], *sorted(inner)))
        else:
            atoms.append(part)
    for head, *members in sorted(nests):
        atoms += [head + "'" * seen[head] + f"({member})" for member in members]
        seen[head] += 1
    return atoms


def _name(tag: str) -> str:
    return tag.partition("=")[0] if "=" in tag else ""


def _value(tag: str) -> str:
    return tag.partition("=")[2] or tag


def _similarity(a: str, b: str) -> float:
    """Find the share of two texts' letters that are in their longest common subsequence."""
    row = [0] * (len(b) + 1)
    for letter in filter({*b}.__contains__, a):
        before = row.copy()
        for j, other in enumerate(b):
            row[j + 1] = before[j] + 1 if letter == other else max(before[j + 1], row[j])
    return 1 - (len(a) + len(b) - 2 * row[-1]) / (len(a) + len(b))


def _chunks(longest: int) -> Iterator[tuple[int, list[str]]]:
    """Yield the lines of standard input as they arrive, after the first one's number."""
    rest, first, has_ended = b"", 1, False
    while not has_ended:
        block = os.read(sys.stdin.fileno(), 1 << 15)
        has_ended, content = not block, rest + (block or b"\n" * bool(rest))
        if len(content.partition(b"\n")[0]) > longest:
            raise ValueError(f"line {first} is longer than {longest} bytes")
        content, end, rest = content.rpartition(b"\n")
        try:
            lines = (content + end).decode().split("\n")[:-1]
        except UnicodeDecodeError as error:
            lines = content[: error.start].decode().split("\n")[:-1]
            yield first, lines
            raise ValueError(f"line {first + len(lines)} is not UTF-8") from None
        yield first, lines
        first += len(lines)


def main() -> None:
    """Print an answer for each line, and any doubts on standard error."""
    if sys.argv[1:] not in ([], ["--analyze"]):
        raise ValueError("the only option is --analyze, and words come from standard input")
    if sys.argv[1:] and not ANALYZER.exists():
        raise ValueError("this export has no analyzer: train its model with --analyzer")
    model, pending = Analyzer() if sys.argv[1:] else Inflector(), deque[Future[None]]()

    def answer(first: int, lines: list[str], before: Future[None] | None) -> None:
        text, doubts = model.filter(lines)
        if before:
            before.result()
        for i, doubt in doubts.items():
            if _clean(lines[i]):
                print(f"line {first + i}: {doubt}", file=sys.stderr)
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()

    with ThreadPoolExecutor(_THREADS) as threads:
        for first, lines in _chunks(model.card["longest_line"]):
            pending.append(threads.submit(answer, first, lines, pending[-1] if pending else None))
            while len(pending) > 2 * _THREADS:
                pending.popleft().result()
        for future in pending:
            future.result()


if __name__ == "__main__":
    try:
        main()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os._exit(1)
    except (OSError, ValueError) as cause:
        sys.exit(f"inflector.py: {cause}")
