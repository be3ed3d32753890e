"""Finds few affix rules that make of each headword its own words, and no others.

A rule turns one end of a stem into a word. Endings that often follow one another, as a case
follows a plural, are written once, for Hunspell's second suffix. Rules that the same words take
share a flag.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cache
from itertools import islice
from os.path import commonprefix
from typing import NamedTuple, TypeVar

Endings = frozenset[str]
WHOLE = frozenset([""])
_LINE = 11  # bytes of a rule's line besides its affixes, and about as many of a flag's header
_PASSES = 4
_KEPT = 3  # letters of a long stem that a word has to keep
_MOST_STEMS = 30  # of a headword, that are tried for a word
_Item = TypeVar("_Item", bound=Hashable)
_Owner = TypeVar("_Owner", bound=Hashable)


class Stem(NamedTuple):
    """An entry of the dictionary file: a headword, or one of its words that is unlike it."""

    text: str
    head: str


class Rule(NamedTuple):
    """Takes `strip` from one end of a stem, and puts `add` and any one of `then` there."""

    strip: str
    add: str
    then: Endings = WHOLE
    is_prefix: bool = False

    def words(self, stem: str) -> Iterator[str]:
        """What the rule makes of a stem."""
        if self.is_prefix:
            yield self.add + stem.removeprefix(self.strip)
        else:
            yield from (stem.removesuffix(self.strip) + self.add + end for end in self.then)


def find_rules(families: Mapping[str, Iterable[str]]) -> dict[Stem, list[Rule]]:
    """Stems, with the rules that make all other words of their headwords."""
    prefixes: dict[Stem, list[Rule]] = defaultdict(list)
    trees: dict[Stem, list[Rule]] = {}
    for head, family in families.items():
        for text, words in _by_stem(head, family).items():
            stem, endings = Stem(text, head), defaultdict(set)
            for word in words:
                start, end = _shared(text, word)
                if start >= end:
                    endings[text[start:]].add(word[start:])
                else:
                    prefixes[stem].append(Rule(text[:-end], word[:-end], is_prefix=True))
            trees[stem] = [_tree(strip, "", own) for strip, own in endings.items()]
    return {stem: own + prefixes[stem] for stem, own in _cheapest(trees).items()}


def _shared(stem: str, word: str) -> tuple[int, int]:
    """How many letters a word keeps of a stem's start, and of its end if those are few."""
    if "/" in stem + word or "0" in stem + word:  # In a rule, these mean flags and nothing.
        return 0, 0
    start = len(commonprefix([stem, word]))
    return start, len(commonprefix([stem[::-1], word[::-1]])) if 2 * start < len(stem) else 0


def _by_stem(head: str, family: Iterable[str]) -> dict[str, list[str]]:
    """The headword is the stem of the words like it. Of the rest, the shortest are stems too."""
    stems: dict[str, list[str]] = {head: []}
    for word in sorted({*family} - {head}, key=lambda word: (len(word), word)):
        near = (
            x for x in islice(stems, _MOST_STEMS) if max(_shared(x, word)) >= min(_KEPT, len(x) / 2)
        )
        if stem := next(near, ""):
            stems[stem].append(word)
        else:
            stems[word] = []
    return stems


def grouped(owned: Mapping[_Owner, Iterable[_Item]]) -> dict[tuple[_Owner, ...], list[_Item]]:
    """The items, by the owners that have them. Those with the most owners come first."""
    owners, groups = defaultdict(list), defaultdict(list)
    for owner, items in owned.items():
        for item in items:
            owners[item].append(owner)
    for item, own in owners.items():
        groups[tuple(own)].append(item)
    return dict(sorted(groups.items(), key=lambda group: -len(group[0])))


def _tree(strip: str, add: str, endings: Iterable[str]) -> Rule:
    """One rule for all of these endings, which adds what they share."""
    shared = commonprefix([*endings])
    return Rule(strip, add + shared, frozenset(ending[len(shared) :] for ending in endings))


def _branches(rule: Rule) -> list[Rule]:
    """The rules that make the same words, one for each letter that can come next."""
    branches = defaultdict(list)
    for ending in sorted(rule.then):
        branches[ending[:1]].append(ending)
    return [_tree(rule.strip, rule.add, own) for own in branches.values()]


def _cheapest(trees: Mapping[Stem, list[Rule]]) -> dict[Stem, list[Rule]]:
    """Each rule stays whole or gives way to its branches, whichever takes fewer bytes.

    A line's cost is shared among its users. The first pass takes all that could use it for those,
    and each later pass the ones that did.
    """
    branches = cache(_branches)

    def below(rule: Rule) -> Iterator[Rule]:
        yield rule
        for branch in branches(rule) if rule.then != WHOLE else []:
            yield from below(branch)

    @cache
    def best(rule: Rule) -> tuple[float, list[Rule]]:
        line = _LINE + len(f"{rule.strip}{rule.add}".encode())
        if rule.then == WHOLE:
            return line / (users[rule] or 1), [rule]
        listed = _LINE * (len(rule.then) + 1) + len("".join(rule.then).encode())
        whole = (line + 3 + listed / (sharers[rule.then] or 1)) / (users[rule] or 1)
        costs, rules = zip(*map(best, branches(rule)), strict=True)
        return (whole, [rule]) if whole < sum(costs) else (sum(costs), sum(rules, []))

    chosen = {stem: [x for tree in own for x in below(tree)] for stem, own in trees.items()}
    for _ in range(_PASSES):
        users = Counter(rule for own in chosen.values() for rule in own)
        sharers = Counter(rule.then for rule in users)
        best.cache_clear()
        chosen = {stem: [x for tree in own for x in best(tree)[1]] for stem, own in trees.items()}
    return chosen
