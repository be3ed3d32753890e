"""Writes the affix file and the dictionary file of Hunspell, which Nuspell reads too."""

import string
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import chain, islice, pairwise

from onmt_studentforce.commands.publishing.affixes import (
    WHOLE,
    Endings,
    Rule,
    Stem,
    find_rules,
    grouped,
)
from onmt_studentforce.commands.publishing.letters import APOSTROPHES, base_of, letter_pattern
from onmt_studentforce.data.letter_case import has_dotless_i, upper

_NEEDS_AFFIX = "!"
_MOST_FIRST_FLAGS = 35_000  # of some 46,000. The rest are for second suffixes.


def hunspell_files(families: Mapping[str, Collection[str]], language: str) -> tuple[str, str]:
    """The `.aff` and the `.dic` that accept just these words, and stem each to its headword."""
    uses = Counter("".join(chain.from_iterable(families.values())))
    apostrophe = max(APOSTROPHES, key=lambda sign: uses[sign])
    unified, own = (
        str.maketrans(dict.fromkeys(APOSTROPHES, apostrophe)),
        defaultdict[str, set[str]](set),
    )
    for head in sorted(families):
        own[head.translate(unified)].update(word.translate(unified) for word in families[head])
    rules, entries = _compressed(own)
    words = sorted({word for words in own.values() for word in words})
    return _lines([*_options(words, apostrophe, language), *rules]), _lines(
        [len(entries), *entries]
    )


def _lines(lines: list[object]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _table(name: str, rows: Collection[str]) -> list[str]:
    return [f"{name} {row}" for row in (len(rows), *rows)] if rows else []


def _options(words: list[str], apostrophe: str, language: str) -> list[str]:
    text = "".join(words)
    characters, letters = Counter(text), Counter(letter_pattern(words).findall(text))
    apostrophes = APOSTROPHES if apostrophe in characters else ""
    conversions = {sign: apostrophe for sign in apostrophes if sign != apostrophe}
    conversions |= _compositions(words, letters)
    kinds: dict[str, set[str]] = defaultdict(set)
    for letter in letters:
        if not "가" <= letter <= "힣":
            kinds[base_of(letter)] |= {base_of(letter), letter}
    related = [sorted(own) for own in kinds.values() if len(own) > 1]
    # Hunspell's command knows only some letters by itself.
    signs = {*characters, *"".join(conversions)} - {*string.ascii_letters}
    return [
        "SET UTF-8",
        "FLAG UTF-8",
        f"LANG {language.replace('-', '_')}",
        f"NEEDAFFIX {_NEEDS_AFFIX}",
        "BREAK 0",  # Two words with a hyphen between them are not a third.
        "TRY " + "".join(character for character, _ in characters.most_common(100)),
        *(["WORDCHARS " + "".join(sorted(signs))] if signs else []),
        *_table("ICONV", [f"{typed} {stored}" for typed, stored in sorted(conversions.items())]),
        *_table("MAP", ["".join(f"({x})" if x[1:] else x for x in own) for own in related]),
    ]


def _compositions(words: list[str], letters: Collection[str]) -> dict[str, str]:
    """The NFC of what the words have in NFD, in small letters and in capitals."""
    dotless = has_dotless_i(letters)
    found = {}
    for letter in {x for own in letters for x in (own, own.upper(), upper(own, dotless))}:
        typed, stored = (unicodedata.normalize(form, letter) for form in ("NFD", "NFC"))
        while typed != stored and typed[-1] == stored[-1]:
            typed, stored = typed[:-1], stored[:-1]
        if typed != stored:
            found[typed] = stored
    # A binary search finds only the last pattern that does not sort after the text. So where ΐ
    # would hide ϊ, the rest of the word is a pattern too.
    hidden = {a: b for a, b in pairwise(sorted(found)) if b.startswith(a)}
    pattern = letter_pattern(words)
    for word in words if hidden else []:
        for variant in word, word.capitalize(), word.upper():
            typed = unicodedata.normalize("NFD", variant)
            for match in pattern.finditer(typed):
                rest = typed[match.start() :]
                if match[0] in hidden and rest > hidden[match[0]]:
                    found[rest] = unicodedata.normalize("NFC", rest)
    return found


def _flags() -> Iterator[str]:
    """One character each, the shortest first."""
    others = (chr(code) for code in range(0xC0, 0xD7A4) if chr(code).isalpha())
    return chain(string.ascii_letters, string.digits, others)


def _compressed(families: Mapping[str, set[str]]) -> tuple[list[str], list[str]]:
    """The lines of the rules, and the entries. A rule that gets no flag has its words listed."""
    rules, lines, free = find_rules(families), list[str](), _flags()
    groups = [
        group
        for is_prefix in (False, True)
        for group in grouped(
            {stem: [x for x in own if x.is_prefix == is_prefix] for stem, own in rules.items()}
        ).items()
    ]
    groups.sort(key=lambda group: -len(group[0]))
    firsts = dict(enumerate(islice(free, min(len(groups), _MOST_FIRST_FLAGS))))
    seconds = Counter(rule.then for _, own in groups for rule in own if rule.then != WHOLE)
    following = {WHOLE: ""}
    for (endings, _), flag in zip(seconds.most_common(), free, strict=False):
        following[endings] = f"/{flag}{'' if '' in endings else _NEEDS_AFFIX}"
        lines += _class(flag, [Rule("", x) for x in sorted(endings - WHOLE)], following)
    flags = dict.fromkeys(rules, "")
    for number, (stems, own) in enumerate(groups):
        is_rare = len(stems) == len(own) == len(own[0].then) == 1 and len(stems[0].head) < 8
        if is_rare or number not in firsts or any(rule.then not in following for rule in own):
            flags |= {
                Stem(x, y.head): "" for y in stems for rule in own for x in rule.words(y.text)
            }
        else:
            lines += _class(firsts[number], own, following)
            flags |= {stem: flags[stem] + firsts[number] for stem in stems}
    words = {word for own in families.values() for word in own}
    entries = (
        _entry(x, own, x.text in words) for x, own in flags.items() if own or x.text in words
    )
    return lines, sorted({*entries})


def _class(flag: str, rules: list[Rule], following: Mapping[Endings, str]) -> list[str]:
    name = f"{'PFX' if rules[0].is_prefix else 'SFX'} {flag}"
    lines = (f"{name} {x.strip or 0} {x.add or 0}{following[x.then]} ." for x in rules)
    return [f"{name} N {len(rules)}", *lines]


def _entry(stem: Stem, flags: str, is_word: bool) -> str:
    flags += "" if is_word else _NEEDS_AFFIX
    head = "" if stem.text == stem.head or "/" in stem.head else f" st:{stem.head}"
    return stem.text.replace("/", "\\/") + (f"/{flags}" if flags else "") + head
