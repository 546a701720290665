"""Matching a phrase to the fixed classes of a detector."""

from collections.abc import Mapping
from typing import NamedTuple

from langgraph_reflect.english.phrases import bare, head, singulars
from langgraph_reflect.english.things import KINDS, OTHER_NAMES

# COCO numbers these classes but labels no instance of them. DETR's configuration names them all
# the same, and would report every hat as absent.
_UNLABELLED_IN_COCO = {
    12: "street sign",
    26: "hat",
    29: "shoe",
    30: "eye glasses",
    45: "plate",
    66: "mirror",
    68: "window",
    69: "desk",
    71: "door",
    83: "blender",
}


class Match(NamedTuple):
    class_id: int
    label: str
    exact: bool


class Vocabulary:
    def __init__(self, id2label: Mapping[int, str]) -> None:
        labels = {index: label.lower().replace("_", " ") for index, label in id2label.items()}
        if len(labels) == 91:
            labels = {i: name for i, name in labels.items() if _UNLABELLED_IN_COCO.get(i) != name}
        self._names: dict[str, Match] = {}
        for table, exact in ((KINDS, False), (OTHER_NAMES, True)):
            for index, label in labels.items():
                for name in filter(None, table.get(label, "").split(", ")):
                    self._names[name] = Match(index, label, exact)
        self._names |= {name: Match(i, name, True) for i, name in labels.items() if name != "n/a"}

    def match(self, phrase: str) -> Match | None:
        """The class of the phrase's main noun: a "red car" is a car, and a "car door" is not."""
        if whole := self._look_up(bare(phrase).replace("-", " ")):
            return whole
        words = head(phrase).split()
        for start in range(len(words)):
            if part := self._look_up(" ".join(words[start:])):
                return part._replace(exact=False)
        return None

    def _look_up(self, noun: str) -> Match | None:
        return next((self._names[form] for form in singulars(noun) if form in self._names), None)
