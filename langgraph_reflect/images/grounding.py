"""What a search for a phrase came to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from langgraph_reflect.images.regions import Box, Region

GroundingStatus = Literal["found", "absent", "unsupported", "unreadable"]


@dataclass(frozen=True)
class Grounding:
    """What came of a grounder's search."""

    status: GroundingStatus
    """Only `absent` means "it is not there". `unsupported` is "cannot look for that", and
    `unreadable` is "could not read the reply"."""
    source: str
    """The grounder's name."""
    regions: Sequence[Region] = ()
    """Best first."""
    exact: bool = False
    """Whether the whole phrase was searched for. A search for "car" is not one for "red car"."""
    score: float | None = None
    """The best candidate's score, also when that was too low to count as found."""
    count: int | None = None
    """How many there are, from a grounder that tells one from another."""
    near_miss: Region | None = None
    """If it is absent, the best candidate, where that is worth a closer look."""

    @property
    def boxes(self) -> list[Box]:
        """Those of `regions`."""
        return [Box(*region["box"]) for region in self.regions]

    @property
    def searched(self) -> bool:
        """Whether the grounder was able to look, whatever it found."""
        return self.status in ("found", "absent")
