"""What one view of a picture says about one check."""

from typing import Literal

from typing_extensions import TypedDict

from langgraph_reflect.images.regions import Region

Source = Literal["whole", "grounder", "tiles", "marked", "crop", "blind"]
"""`whole` is the unmarked picture, as the draft saw it. `blind` is the question with no picture."""
ScoreSource = Literal["logprobs", "detector"]


class Evidence(TypedDict):
    source: Source
    region: Region | None
    """The part of the picture that was read. With `source`, it tells one view from another."""
    says: str
    """The normalised answer to the step's `check`."""
    answer: str | None
    """A reply to the user's question that says so, if this view gave one."""
    score: float | None
    """How sure the view is of `says`, from 0 to 1."""
    score_source: ScoreSource | None
