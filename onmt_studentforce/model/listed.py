"""The candidates for a form where the model has a list of words, and their features."""

import math
from collections.abc import Mapping, Sequence
from itertools import islice

from rapidfuzz.distance import Levenshtein

from onmt_studentforce.data.letter_case import LetterCase, case_of, in_case
from onmt_studentforce.model.loglinear import Features
from onmt_studentforce.model.networks import Forms, Networks, Query
from onmt_studentforce.model.paradigms.candidates import OTHER
from onmt_studentforce.model.word_list import WordList

BEAM_SIZE = 12
MOST_SOUGHT, MOST_NEAR = 2, 6  # forms that the list's words are sought near, and those for each


def search_with_list(
    networks: Networks, words: WordList, queries: Sequence[Query], n_best: int, dotless: bool
) -> dict[Query, Forms]:
    """Search widely, and add the list's words that are near the best forms, with their chances."""
    answers = networks.search(queries, max(n_best, BEAM_SIZE))
    sought = {query: [*islice(forms, MOST_SOUGHT)] for query, forms in answers.items()}
    near, added = words.near([x for own in sought.values() for x in own], MOST_NEAR), []
    for query, best in sought.items():
        found = (_in_case_of(form, word, dotless) for form in best for word in near[form])
        added += [(query, form) for form in dict.fromkeys(found)]
    networks.add_forms(answers, added)
    return answers


def _in_case_of(form: str, word: str, dotless: bool) -> str:
    case = case_of(form)
    return in_case(word, case, dotless) if case and case is not LetterCase.MIXED else word


def listed_candidates(
    lemma: str, forms: Forms, ranked: Mapping[str, Features], words: WordList, kind: str
) -> dict[str, Features]:
    """Add the list's features to the `ranked` candidates, or else to the networks' `forms`.

    Each `kind` of table has weights of its own.
    """
    best, found = next(iter(forms), lemma), dict[str, Features]()
    for form in ranked or [*forms, OTHER]:
        own: dict[str, float] = {}
        if form != OTHER:
            own = {"listed": form in words, "commonness": words.commonness(form) / 3}
            own["listed and unchanged"] = form == lemma and own["listed"]
        if not ranked and form == OTHER:
            own["is none of these"] = 1
        elif not ranked:
            own["networks"] = math.log(forms[form] + 1e-12)
            own["networks, if likely"] = math.log(forms[form] + 1e-3)
            own["distance from their best"] = Levenshtein.distance(form, best)
        found[form] = {**ranked.get(form, {}), **{f"{kind}: {name}": x for name, x in own.items()}}
    return found
