"""The one score of a reading. A point is roughly a factor of e in the odds."""

from collections import Counter
from statistics import fmean

from onmt_studentforce.data.tags import looks_like_tags
from onmt_studentforce.tables.layout.candidates import Candidate, as_trained
from onmt_studentforce.tables.layout.evidence import holds_tags, mostly
from onmt_studentforce.tables.layout.headers import LIKELY, POSSIBLE, SURE, is_language, plain
from onmt_studentforce.tables.layout.sample import Kind
from onmt_studentforce.tables.reading import Purpose, ReadOptions, Role

HEADER = 2.5  # what a header costs, so that a first row is a row unless something speaks against it


def score(reading: Candidate, top: list[tuple[int, float]], options: ReadOptions) -> float:
    """How well a reading explains a table.

    `top` has, for each record that some reading skips, what it costs as a title and earns as a row.
    """
    header = reading.header
    points = sum(x for _, x in top[header.stop :]) - sum(x for x, _ in top[: header.start])
    points += _headings(reading, options) - HEADER if header else 0
    points -= 0 if reading.names[reading.lemma][Role.LEMMA] else _unlike_training(reading, options)
    return points + _lemmas(reading) + _forms(reading, options) - _unexplained(reading)


def _headings(reading: Candidate, options: ReadOptions) -> float:
    """What the headings say for their roles. Other names only show that the row is a header."""
    roles, headings, cells = reading.roles, reading.headings, reading.having(Role.CELL)
    points = 0.0
    for i, names in enumerate(reading.names):
        role, most = roles.get(i, Role.UNUSED), max(names.values(), default=0)
        against = -most if role is Role.LEMMA else min(most, 1)
        points += most if options.columns else names[role] or against
    if len(headings) == 1 and points <= LIKELY and plain(headings[0]) != "word":
        return 0  # `noun` may begin a list of words.
    if cells:
        full = [i for i in cells if 2 * reading.sample.filled[i] > reading.sample.size]
        points -= 3 * (len(full) - len({headings[i].casefold() for i in full} - {""}))
        points += 2 + 4 * fmean(holds_tags([headings[i]], options.known_tags) for i in cells)
        lemma, words = reading.lemma, reading.sample.words
        if looks_like_tags(headings[lemma]):
            points -= not reading.names[lemma][Role.LEMMA]
        elif all(looks_like_tags(headings[i]) and reading.sample.fit(lemma, i) for i in full):
            lengths = {i: fmean(len(x) for x in words[i] + ["?"] if x) for i in [lemma, *full]}
            points += 2 * (len(full) > 1 and lengths[lemma] == min(lengths.values()))
    return points


def _unlike_training(reading: Candidate, options: ReadOptions) -> float:
    """Points against leaving the columns of a model's own table, the more if its tags are there."""
    sample, best, own = reading.sample, 0.0, 0.0
    for roles in as_trained(len(sample.cells), options):
        words = [i for i, role in roles.items() if role in (Role.LEMMA, Role.FORM)]
        has_more_tags = Role.FORM in roles.values() and Kind.TAGS in sample.kinds[len(roles) :]
        if has_more_tags or any(map(sample.has_sets, words)):
            continue
        tags = (i for i, role in roles.items() if role in (Role.TAGS, Role.FEATURE))
        known = fmean([sample.has_tags(i) for i in tags] or [1])
        best = max(best, points := (12 if known >= 0.5 else 2) + len(roles) * known)
        own = max(own, points * (roles.items() <= reading.roles.items()))
    return best - own


def _lemmas(reading: Candidate) -> float:
    """Lemmas are words, have no gaps, come before their forms, and recur where those do not."""
    sample, lemma, forms = reading.sample, reading.lemma, reading.forms
    points = {Kind.WORDS: 0.0, Kind.PHONES: 0, Kind.ANALYSES: 4}.get(sample.kinds[lemma], -8)
    points += 2 * (lemma < min(forms, default=lemma + 1))
    if sample.has_alike_columns and not any(sample.fits(lemma).values()):  # It may number them.
        points -= SURE * mostly(sample.words[lemma], lambda x: any(map(str.isdigit, x)))
    gaps = sample.size - sample.filled[lemma]
    if not reading.having(Role.FORM):
        return points - 8 * gaps / sample.size - 0.01 * lemma
    points -= 6 * (gaps > max(1, sample.size / 10))
    pairs = [x for x in zip(sample.words[lemma], sample.words[forms[0]], strict=True) if all(x)]
    if not (tags := _tags(reading)):
        return points - 2 * (sample.kinds[lemma] is Kind.PHONES != sample.kinds[forms[0]])
    if not sample.fit(lemma, forms[0]):
        return points
    lemmas, others = len({a for a, _ in pairs}), len({b for _, b in pairs})
    if abs(others - lemmas) > 1 and min(lemmas, others) < 0.9 * max(lemmas, others):
        return points - 12 * max(1 - others / lemmas, 0)
    # Forms are mostly longer than lemmas, unless the lemmas have an ending of their own.
    shrinks, grows = sum(len(b) < len(a) for a, b in pairs), sum(len(b) > len(a) for a, b in pairs)
    has_ending = max(Counter(a[-1] for a, _ in pairs).values()) >= 0.8 * len(pairs)
    has_cells = any(len({*sample.cells[i]}) > 1 for i in tags)
    return points - 2 * (shrinks > 2 * max(grows, 1) and not (has_ending and has_cells))


def _tags(reading: Candidate) -> list[int]:
    """The columns that may say which form a row has."""
    closed = {*reading.sample.closed, *reading.having(Role.TAGS)}
    return sorted(closed - {reading.lemma, *reading.forms})


def _forms(reading: Candidate, options: ReadOptions) -> float:
    """How well the lemmas explain the forms."""
    sample, lemma, forms = reading.sample, reading.lemma, reading.forms
    filled = [i for i in forms if sample.filled[i]]
    if not filled:
        return 1.5 * bool(forms)
    fit, (form, *_) = fmean(sample.fit(lemma, i) for i in filled), filled
    is_phones = Kind.PHONES in (sample.kinds[lemma], sample.kinds[form]) and not sample.few(
        lemma, form
    )
    is_phones &= sample.kinds[form] in (Kind.PHONES, Kind.WORDS)
    points = 8 if is_phones else 2 + 6 * min(fit / 0.25, 1)
    if reading.having(Role.CELL):
        return (points - 2) * 8 / 6 - 1.5 * is_language(reading.headings[lemma])
    names, lemmas, words = reading.names[form], sample.words[lemma], sample.words[form]
    if sample.known and sample.kinds[form] is Kind.TAGS and not (names or _tags(reading)):
        return -8  # A model's tags are no forms, even where they look like the lemma.
    points -= 3 * (0 < sample.fits(lemma)[form] < 0.5) + is_language(reading.headings[form]) / 2
    # A gloss or a stem is the same in each row of a word.
    pairs = [pair for pair in zip(lemmas, words, strict=True) if all(pair)]
    is_fixed = bool(_tags(reading)) and len({*pairs}) == len({a for a, _ in pairs})
    points -= 4 * (is_fixed and len({*pairs}) < 0.7 * len(pairs))
    if fit or is_phones or names[Role.FORM]:
        return points
    if sample.kinds[form] is not Kind.WORDS or sample.few(lemma, form):
        return -8
    is_spare = bool(names) or is_fixed or 2 * len(pairs) < sample.size
    return points - 4 * (options.purpose is Purpose.FILL or bool(reading.header) and is_spare)


def _unexplained(reading: Candidate) -> float:
    """Points for each unused column of words like the lemmas. A sparse one may have variants."""
    sample, fullest = (
        reading.sample,
        max((reading.sample.filled[i] for i in reading.forms), default=0),
    )
    return reading.doubt + sum(
        POSSIBLE
        for i, fit in sample.fits(reading.lemma).items()
        if fit > 0.5 and i not in reading.roles and not reading.names[i]
        if 2 * sample.filled[i] > fullest and not reading.having(Role.CELL)
    )
