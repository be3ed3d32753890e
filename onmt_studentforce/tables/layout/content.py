"""Which column is which, where no heading says so."""

import re
from collections import Counter
from itertools import combinations

from onmt_studentforce.data.tags import looks_like_tags
from onmt_studentforce.support.errors import InputError
from onmt_studentforce.tables.layout.evidence import (
    NUMBER,
    Cells,
    Columns,
    alike,
    has_few_values,
    holds_tag_sets,
    holds_tags,
    likeness,
    mostly,
)
from onmt_studentforce.tables.layout.headers import Roles
from onmt_studentforce.tables.reading import OURS, Ambiguous, Purpose, ReadOptions, Role
from onmt_studentforce.tables.signs import looks_spaced

ANALYSIS = re.compile(r"(.[^+]*)((?:\+[^+\s]+)+)")  # Hund+N+Pl


def guess_roles(table: Columns, name: str, options: ReadOptions) -> Roles:
    """The roles by the content, or as in the table of `like`, which wins if it was unusual."""
    like = options.like
    as_before = _as_before(table, options)
    if (
        as_before
        and like
        and (like.chosen or {*like.roles} & {Role.FEATURE, Role.UNUSED, Role.COUNT})
    ):
        return as_before
    try:
        roles = _from_content(table, name, options.known_tags)
    except Ambiguous:
        if as_before:
            return as_before
        raise
    words = {role: i for i, role in roles.items()}
    if options.known_tags and {Role.TAGS, Role.ANALYSIS}.isdisjoint(
        words
    ):  # They may all be unseen.
        return _as_before(table, options, least=0) or roles
    if (
        options.purpose is Purpose.FILL
        and {Role.LEMMA, Role.FORM} <= {*words}
        and roles != as_before
    ):
        lemmas, forms = table[words[Role.LEMMA]], table[words[Role.FORM]]
        if any(forms) and not alike(lemmas, forms) and not looks_spaced(forms):
            del roles[words[Role.FORM]]  # The user's own column, such as a gloss.
    return roles


def _as_before(table: Columns, options: ReadOptions, least: float = 0.5) -> Roles | None:
    """The roles of `like` if they fit, perhaps without its unused columns or its forms.

    At `least` this share of its columns of tags must hold known ones.
    """
    if not options.like or Role.CELL in options.like.roles:
        return None
    had = [role for role in options.like.roles if role not in OURS]
    spare = Role.UNUSED, Role.COUNT
    ways = [(), (Role.FORM,), spare, (Role.FORM, *spare)]
    if len(table) > 1 and had[:2] == [Role.LEMMA, Role.FORM] and alike(table[0], table[1]):
        ways.insert(1, spare)  # It has the forms, so a missing column is another one.
    for lacking in ways:
        roles = dict(enumerate(role for role in had if role not in lacking))
        if len(roles) > len(table) or Role.FORM in roles.values() and _has_more_tags(table, roles):
            continue
        tags = [table[i] for i, role in roles.items() if role in (Role.TAGS, Role.FEATURE)]
        known = sum(holds_tags(column, options.known_tags) or not any(column) for column in tags)
        lemmas = [table[i] for i, role in roles.items() if role is Role.LEMMA]
        if known >= least * len(tags) and all(map(_may_be_lemmas, lemmas)):
            return roles
    return None


def _may_be_lemmas(column: list[str]) -> bool:
    return column.count("") <= len(column) / 50 and not holds_tag_sets(column)


def _has_more_tags(table: Columns, roles: Roles) -> bool:
    return any(map(holds_tags, table[len(roles) :]))


def _from_content(table: Columns, name: str, known_tags: frozenset[str]) -> Roles:
    """Columns that get no role here are left to `spare`."""
    used = [i for i, c in enumerate(table) if any(c) and not mostly(c, NUMBER.fullmatch)]
    used = used[:2] + [i for i in used[2:] if not _is_stray(table[i])]
    if used and mostly(table[used[0]], _is_analysis):
        analysis = used[0]
    else:
        analysis = next((i for i in used[1:2] if mostly(table[i], _is_analysis)), -1)
    if (
        analysis >= 0
        and len(used) <= 2
        and not any(holds_tag_sets(table[i]) for i in used if i != analysis)
    ):
        forms = [i for i in [*used, *range(analysis, len(table))] if i != analysis]
        return {analysis: Role.ANALYSIS} | dict.fromkeys(forms[:1], Role.FORM)
    tags = [i for i in used if holds_tags(table[i], known_tags)]
    if used and mostly(table[used[0]], _ends_in_a_tag):
        raise InputError(f"{name}: separate the cells with tabs or commas, not with spaces")
    if tags == [0, 2] and len(table) <= 4 and all(holds_tag_sets(table[i]) for i in tags):
        return dict(
            enumerate([Role.FEATURE, Role.LEMMA, Role.TAGS, Role.FORM][: len(table)])
        )  # form to form
    if tags and tags[0] and set(spilled := trailing_tags(table, tags[0])) >= set(tags):
        tags = spilled
    words = [i for i in used if i not in tags]
    if not words:
        raise Ambiguous(
            name,
            "no column looks like words, "
            "or the cells are not separated by tabs, commas or semicolons",
        )
    roles = dict.fromkeys(tags, Role.TAGS)
    if len(words) > 2 or len(words) == 2 and _is_feature(table[words[1]], table[words[0]]):
        words = _lemma_and_form(table, words, name)
    if len(words) == 1:
        empty = [i for i in range(words[0], len(table)) if not any(table[i])]
        return roles | {words[0]: Role.LEMMA} | dict.fromkeys(empty[:1], Role.FORM)
    rest = [table[i] for i in used if i not in words]
    if _second_is_lemma(table[words[0]], table[words[1]], rest[0] if rest else [], name):
        words.reverse()
    return roles | {words[0]: Role.LEMMA, words[1]: Role.FORM}


def _is_stray(column: list[str]) -> bool:
    """Whether only an odd row or two reach this column."""
    return column.count("") > 0.995 * len(column)


def _is_feature(column: Cells, lemmas: Cells) -> bool:
    few = len({*column}) <= len({*lemmas}) / 3 or len({*column}) <= len(column) / 4
    return few and has_few_values(column, lemmas) and not alike(lemmas, column)


def _lemma_and_form(table: Columns, words: list[int], name: str) -> list[int]:
    """The two columns that are alike, or those that are left beside the features."""
    scores = {pair: likeness(table[pair[0]], table[pair[1]]) for pair in combinations(words, 2)}
    best = max(scores, key=scores.__getitem__)
    pairs = [pair for pair in scores if alike(table[pair[0]], table[pair[1]])]
    if pairs and all(pair == best or scores[pair] < scores[best] / 2 for pair in pairs):
        return list(best)
    rest = [words[0], *(i for i in words[1:] if not _is_feature(table[i], table[words[0]]))]
    if len(rest) > 2:
        raise Ambiguous(name, f"columns {', '.join(str(i + 1) for i in rest)} all look like words")
    return rest


def trailing_tags(table: Columns, first: int) -> list[int]:
    """The column `first`, and the rest too if they are tags that split for want of quotes."""
    rest = [i for i in range(first + 1, len(table)) if any(table[i])]
    spilled = all(mostly(table[i], _is_piece) for i in rest) and not holds_tag_sets(table[first])
    cells = (cell for i in rest for cell in table[i])
    return [first, *rest] if spilled and any(map(looks_like_tags, cells)) else [first]


def _is_analysis(cell: str) -> bool:
    return bool((match := ANALYSIS.fullmatch(cell)) and match[2] != match[2].lower())


def _is_piece(cell: str) -> bool:
    return cell.isupper() or cell in ("1", "2", "3", "4") or looks_like_tags(cell)


def _ends_in_a_tag(cell: str) -> bool:
    head, _, last = cell.rpartition(" ")
    return head != head.upper() and last.isupper() and looks_like_tags(last)


def _second_is_lemma(first: Cells, second: Cells, tags: Cells, name: str) -> bool:
    """The lemma comes first unless the content says otherwise: forms have gaps, lemmas repeat."""
    if first.count("") > max(1, 0.1 * len(first)) and "" not in second:
        return True
    pairs = [pair for pair in zip(first, second, strict=True) if all(pair)]
    firsts, seconds = len({a for a, _ in pairs}), len({b for _, b in pairs})
    if not tags and looks_spaced(first) and not looks_spaced(second):
        raise Ambiguous(name, "the first word column looks like phones and the second like words")
    if not tags or firsts < 0.9 * seconds:
        return False
    if seconds <= 0.7 * firsts and firsts - seconds > 1 and alike(first, second):
        return True
    # Forms are mostly longer than lemmas, unless the lemmas have an ending of their own.
    shrinks, grows = sum(len(b) < len(a) for a, b in pairs), sum(len(b) > len(a) for a, b in pairs)
    commonest_ending = max(Counter(x[-1:] for x in first).values())
    has_ending = len(set(tags)) > 1 and commonest_ending >= 0.8 * len(first)
    if shrinks > 2 * max(grows, 1) and not has_ending and alike(first, second):
        raise Ambiguous(name, "the first word column looks like forms and the second like lemmas")
    return False
