"""A checked answer about a new photo, against one unchecked pass at the default resolution.

It takes one labelled question about each picture, so that nothing is found in a cache.
"""

import time
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.measuring import Plain, parser_for, picture, timed
from langgraph_reflect import LocalVLM, Picture, create_reflect, image_message
from langgraph_reflect.evaluation.batch import asking
from langgraph_reflect.evaluation.metrics import is_right
from langgraph_reflect.evaluation.questions import read_questions
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models import ClosedVocabularyDetector
from langgraph_reflect.models.presets import PRESETS


class Stopwatch:
    """Adds up the time inside these modules, none of which holds another."""

    def __init__(self, *modules: Any) -> None:
        self.seconds = 0.0
        for module in modules:
            module.register_forward_pre_hook(lambda *_: self._add(-time.perf_counter()))
            module.register_forward_hook(lambda *_: self._add(time.perf_counter()))

    def _add(self, seconds: float) -> None:
        self.seconds += seconds


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--images", type=Path)
    parser.add_argument("--limit", type=int, default=20, help="pictures")
    args = parser.parse_args()
    every = read_questions(args.questions, args.images)
    rows = list({row.images: row for row in Random(0).sample(every, len(every))}.values())
    vlm = LocalVLM(args.model, dtype=args.dtype)
    detector = ClosedVocabularyDetector(PRESETS["small"].finder)
    graph = create_reflect(vlm, preset="small", grounder=detector).compile()
    plain = Plain(vlm, full_resolution=True)
    graph.invoke({"messages": [image_message(picture(0), "Is there a dog?")]})
    parts = *plain.model.base_model.children(), plain.model.get_output_embeddings()
    forward = Stopwatch(*parts, detector._weights.get()[0])
    seconds, right = {"checked": 0.0, "plain": 0.0, "forward": 0.0}, Counter[str]()
    for row in (rows := rows[: args.limit]):
        forward.seconds = 0
        checked, report = timed(asking(graph), row)
        if report["status"] == "error":
            raise SystemExit(report["reason"])
        seconds["forward"] += forward.seconds
        turns = [Turn("user", [*map(Picture.open, row.images), row.question])]
        unchecked, said = timed(plain.reply, turns, vlm.max_tokens)
        for side, spent, answer in (
            ("checked", checked, report["answer"]),
            ("plain", unchecked, said),
        ):
            seconds[side] += spent
            right[side] += is_right(row.question, answer, row.answers)
        print(f"{row.id}: {checked:.1f} s against {unchecked:.1f} s", flush=True)
    for side in ("checked", "plain"):
        print(f"{side}: {seconds[side] / len(rows):.2f} s each, {right[side]} of {len(rows)} right")
    print(f"{seconds['plain'] / seconds['checked']:.1f} times faster")
    print(f"outside forward passes: {1 - seconds['forward'] / seconds['checked']:.1%}")


if __name__ == "__main__":
    main()
