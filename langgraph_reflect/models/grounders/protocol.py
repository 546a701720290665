"""What a grounder is, and how several combine."""

from dataclasses import replace
from typing import Protocol, runtime_checkable

from langgraph_reflect.images.grounding import Grounding
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.regions import Box, Region

MAX_REGIONS = 100


@runtime_checkable
class Grounder(Protocol):
    """Finds what a phrase names in a picture."""

    def ground(self, picture: Picture, phrase: str) -> Grounding:
        """Find `phrase`. Raise only if the search itself failed. Called from several threads."""


def grounder_name(grounder: Grounder) -> str:
    return str(getattr(grounder, "name", type(grounder).__name__))


def plain_grounding(grounder: Grounder, picture: Picture, phrase: str) -> Grounding:
    """A user's grounder may give NumPy's numbers, which would crash the checkpointer."""
    grounding = grounder.ground(picture, phrase)
    regions = [_plain(region, picture) for region in grounding.regions]
    near_miss = grounding.near_miss and _plain(grounding.near_miss, picture)
    return replace(grounding, regions=regions, near_miss=near_miss)


def _plain(region: Region, picture: Picture) -> Region:
    box = Box.within([float(value) for value in region["box"]], picture.size)
    return picture.region(
        region["label"], box, None if region["score"] is None else float(region["score"])
    )


class FirstAble:
    """Asks each grounder in turn, until one is able to look for the phrase."""

    def __init__(self, first: Grounder, *others: Grounder) -> None:
        self.grounders = (first, *others)
        self.name = ", ".join(map(grounder_name, self.grounders))

    def ground(self, picture: Picture, phrase: str) -> Grounding:
        for grounder in self.grounders:
            grounding = grounder.ground(picture, phrase)
            if grounding.searched:
                break
        return grounding
