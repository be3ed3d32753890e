import math
from itertools import product

import pytest

from onmt_studentforce.data.alignment.graphones import Graphones, learn_alignment

WORDS = ["".join(word) for size in (1, 2, 3, 4) for word in product("aic", repeat=size)]


def phones(word):
    return tuple(word.replace("ci", "Si").replace("c", "K").upper())


ENTRIES = [(word, phones(word)) for word in WORDS[::2]]
MODEL = Graphones.of(ENTRIES, **learn_alignment(ENTRIES))


def test_a_letter_is_read_by_its_context():
    found = [[(("A", "K", "I", "K", "A"), math.log(0.5)), (phones("acica"), math.log(0.3))]]
    ((wrong, right),) = MODEL.rescore(["acica"], found)
    assert right[1] > wrong[1]
    assert math.exp(right[1]) + math.exp(wrong[1]) == pytest.approx(0.8)


def test_the_probabilities_of_all_words_add_up_to_no_more_than_1():
    """Longer words and unseen graphones have the rest."""
    units = [("a", "A"), ("i", "I"), ("c", "K"), ("c", "S")]
    words = [
        tuple(zip(*word, strict=True)) for n in range(1, 8) for word in product(units, repeat=n)
    ]
    assert 0.75 < sum(map(math.exp, MODEL.score(words))) <= 1


def test_an_unseen_graphone_is_unlikely_but_possible():
    seen, unseen = MODEL.score([("ai", "AI"), ("ax", "AZ")])
    assert -50 < unseen < seen
