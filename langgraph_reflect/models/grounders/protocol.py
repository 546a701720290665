"""What a grounder is, and how several combine."""

from typing import Protocol, runtime_checkable

from langgraph_reflect.images.grounding import Grounding
from langgraph_reflect.images.picture import Picture

MAX_REGIONS = 100


@runtime_checkable
class Grounder(Protocol):
    def ground(self, picture: Picture, phrase: str) -> Grounding:
        """Find `phrase`. Raise only if the search itself failed. Called from several threads."""


def grounder_name(grounder: Grounder) -> str:
    return str(getattr(grounder, "name", type(grounder).__name__))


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
