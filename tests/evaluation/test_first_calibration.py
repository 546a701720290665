"""A version 1 calibration decides as it did before it was migrated on load."""

import json

import pytest

from langgraph_reflect.graphs.claims.calibrations import SHIPPED
from langgraph_reflect.models import Grounding
from langgraph_reflect.testing import ScriptedModel
from tests.support.fakes import reflect, scene, sure, yes

THERE, COUNT = "Is there a dog?", "How many dogs?"


class Detector:
    name = "detector"

    def __init__(self, count, score):
        self.count, self.score = count, score

    def ground(self, picture, phrase):
        boxes = [(4 + 6 * n, 4, 9 + 6 * n, 12) for n in range(self.count)]
        regions = [picture.region(phrase, box, self.score) for box in boxes]
        status = "found" if regions else "absent"
        return Grounding(status, self.name, regions, True, self.score, self.count)


# The answers and confidences are those of the last release that had a rule for version 1.
@pytest.mark.parametrize(
    ("question", "draft", "detected", "readings", "answer", "confidence"),
    [
        (THERE, "No.", (1, 0.77), [0.17, 0.97], "Yes.", 0.851),
        (THERE, "No.", (1, 0.83), [0.91, 0.97], "Yes.", 0.9332),
        (THERE, "Yes.", (1, 0.75), [0.22, 0.03, 0.25], "No.", 0.8309),
        (THERE, "Yes.", (1, 0.86), [0.7, 0.08, 0.9], "Yes.", 0.7094),
        (THERE, "No.", (0, 0.22), [0.12], "No.", 0.7645),
        (THERE, "No.", (0, 0.28), [0.82, 0.09, 0.09, 0.31, 0.44], "No.", 0.6358),
        (THERE, "Yes.", (0, 0.02), [0.81, 0.51, 0.06, 0.77, 0.13], "Yes.", 0.3797),
        (COUNT, "2", (1, 0.87), [("1", 0.65), ("1", 0.78)], "1", 0.6567),
        (COUNT, "1", (3, 0.97), [("2", 0.62), ("4", 0.46), ("3", 0.77)], "3", 0.5085),
        (COUNT, "1", (4, 0.99), [("1", 0.8), ("4", 0.72)], "4", 0.727),
    ],
)
def test_the_answer_and_its_confidence_are_unchanged(
    question, draft, detected, readings, answer, confidence, tmp_path
):
    stored = json.loads((SHIPPED / "small.json").read_text())
    stored["made_for"] |= {"model": "scripted", "grounder": Detector.name}
    (path := tmp_path / "c.json").write_text(json.dumps(stored))
    model = ScriptedModel([yes(read) if question == THERE else sure(*read) for read in readings])
    options = {"grounder": Detector(*detected), "critic": "small", "calibration": path}
    report = reflect(model, question, scene((96, 64)), draft, **options)
    assert (report["answer"], report["confidence"]) == (answer, confidence)
    assert len(model.calls) == len(readings)
