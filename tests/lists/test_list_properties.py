"""Tables in random layouts and locales: the right record has no doubt, and any one mistake has."""

import os
from random import Random

import pytest

from benchmarks.planted_mistakes import KINDS, plant
from langgraph_reflect import check
from tests.support.tables import random_table


@pytest.mark.parametrize("seed", range(int(os.environ.get("TABLES", "24"))))
def test_a_planted_mistake_is_doubted_at_its_own_pointer(seed):
    drawn = random_table(random := Random(seed))
    right = check(drawn.file, drawn.record, verifiers=["text"])
    assert (right["doubts"], right["status"]) == ([], "confirmed"), drawn.how
    for mistake in filter(None, (plant(kind, drawn.record, (), random) for kind in KINDS)):
        doubts = check(drawn.file, mistake.record, verifiers=["text"])["doubts"]
        assert mistake.pointers.keys() & doubts, (drawn.how, mistake.what)
        assert len(doubts) <= 2, (drawn.how, mistake.what)
