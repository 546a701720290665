"""MIRROR's model writes a whole new answer, of which only what was decided is taken."""

import pytest

from langgraph_reflect import check
from langgraph_reflect.testing import ScriptedModel
from tests.graphs.test_claims import RECEIPT, VAN
from tests.support.fakes import FixedGrounder, doubt, scene, seen


class TestCorrections:
    def revising(self, check, expected, saw, answer):
        return [doubt("it", check=check, expected=expected), seen(saw, answer), saw, "unknown"]

    def run(self, draft, script, **options):
        grounder = FixedGrounder((40, 40, 100, 100), exact=False)
        return check(
            scene(),
            draft,
            question="Describe it.",
            model=ScriptedModel(script),
            grounder=grounder,
            method="mirror",
            **options,
        )

    def test_a_revision_that_changes_everything_changes_only_what_was_rejected(self):
        report = self.run(
            VAN,
            self.revising("What colour is the van?", "red", "blue", "A blue lorry. A girl sings."),
        )
        assert (report["answer"], report["method"]) == (VAN.replace("red", "blue"), ["mirror"])

    @pytest.mark.parametrize(
        "answer",
        [
            {**RECEIPT, "total": 17.5},
            {**RECEIPT, "total": 1750},
            RECEIPT,
            {"company": "X", "total": 17.5},
            "It is 17,50.",
        ],
    )
    def test_what_was_decided_is_what_the_record_gets(self, answer):
        report = self.run(RECEIPT, self.revising("What is the total?", "7.9", "17,50", answer))
        assert report["record"] == {**RECEIPT, "total": 17.5}

    @pytest.mark.parametrize("answer", ["It is 1750.", "It is 7,50."])
    def test_and_what_a_short_answer_gets(self, answer):
        script = [doubt("total"), seen("17,50", answer), "17,50", "unknown"]
        options = {
            "method": "mirror",
            "model": ScriptedModel(script),
            "grounder": FixedGrounder((40, 40, 100, 100)),
        }
        assert (
            check(scene(), "It is 7,50.", question="What is the total?", **options)["answer"]
            == "It is 17,50."
        )

    def test_one_right_field_does_not_confirm_a_record(self):
        script = [
            *self.revising("Which company is it?", "Kiosk Nord", "Kiosk Nord", "ok")[:3],
            doubt(None),
        ]
        assert self.run(RECEIPT, script)["status"] == "unsure"
