"""Writes labelled questions on position and size, from pictures whose objects have boxes.

    python -m benchmarks.position_questions boxes.jsonl fit.jsonl measure.jsonl

A row of the input has `image`, and `objects` with a `label` and a `box` of x1, y1, x2, y2 each.
The two files share no picture.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import Any

from langgraph_reflect.images.regions import Box

WORDINGS = {
    "left": ("to the left of", "left of", "on the left side of"),
    "right": ("to the right of", "right of", "on the right side of"),
    "above": ("above", "higher up than"),
    "below": ("below", "lower down than"),
    "larger": ("larger than", "bigger than"),
    "smaller": ("smaller than",),
}
FORMS = (
    "Is the {} {} the {}?",
    "True or false: the {} is {} the {}.",
    "The {} is {} the {}, right?",
)
OPPOSITES = {"left": "right", "above": "below", "larger": "smaller"}
FOR_A_PICTURE = 2


def plainly_so(a: Box, b: Box) -> Iterator[str]:
    """Only what anyone would say: the middle of each is beyond the other's edge."""
    if a.center[0] < b.x1 and a.x2 < b.center[0]:
        yield "left"
    if a.center[1] < b.y1 and a.y2 < b.center[1]:
        yield "above"
    if a.area > 3 * b.area:
        yield "larger"


def questions_on(objects: list[dict[str, Any]], rng: random.Random) -> Iterator[tuple[str, str]]:
    counts = Counter(each["label"] for each in objects)
    boxes = {each["label"]: Box(*each["box"]) for each in objects if counts[each["label"]] == 1}
    facts = [(a, r, b) for a, b in permutations(boxes, 2) for r in plainly_so(boxes[a], boxes[b])]
    for a, relation, b in rng.sample(facts, min(len(facts), FOR_A_PICTURE)):
        is_turned, is_true = rng.random() < 0.5, rng.random() < 0.5
        words = rng.choice(WORDINGS[relation if is_true != is_turned else OPPOSITES[relation]])
        first, second = (b, a) if is_turned else (a, b)
        yield rng.choice(FORMS).format(first, words, second), "yes" if is_true else "no"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("boxes", "fit", "measure"):
        parser.add_argument(name, type=Path)
    args, rng = parser.parse_args(), random.Random(0)
    with args.fit.open("w") as fit, args.measure.open("w") as measure:
        for number, line in enumerate(args.boxes.read_text().splitlines()):
            picture = json.loads(line)
            image = str((args.boxes.parent / picture["image"]).resolve())
            for question, answer in questions_on(picture["objects"], rng):
                row = {"image": image, "question": question, "answers": [answer], "kind": "boxes"}
                print(json.dumps(row), file=measure if number % 5 < 2 else fit)


if __name__ == "__main__":
    main()
