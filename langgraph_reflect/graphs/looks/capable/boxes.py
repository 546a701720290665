"""The boxes in a capable model's plan: how they are asked for, and where they fall."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict

from langgraph_reflect.images.regions import Region, rescale
from langgraph_reflect.models.frames import THOUSANDTHS, Frame
from langgraph_reflect.prompts import Prompts

_PAST_THE_EDGE = 1.05


class _Box(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    left: float
    top: float
    right: float
    bottom: float

    @property
    def corners(self) -> list[float]:
        return [self.left, self.top, self.right, self.bottom]


def _as_box(value: Any) -> Any:
    is_list = isinstance(value, list) and len(value) == 4
    return dict(zip(_Box.model_fields, value, strict=True)) if is_list else value or None


class Placed(BaseModel):
    question: Annotated[str, BeforeValidator(lambda text: text or "")] = ""
    picture: int | None = None
    box: Annotated[_Box | None, BeforeValidator(_as_box)] = None


class Located(NamedTuple):
    """An entry of a reply, with its box on the picture itself."""

    entry: Any
    region: Region

    @property
    def number(self) -> int:
        return int(self.entry.number)


def about_frames(prompts: Prompts, frames: Sequence[Frame], in_pixels: bool) -> dict[str, object]:
    """What a prompt says of the pictures and their coordinates."""
    sizes = (f"picture {n} is {w} wide and {h} high" for n, (_, (w, h)) in enumerate(frames, 1))
    pixels = prompts.in_pixels.format(sizes=", ".join(sizes))
    right, bottom = frames[0].size
    return {
        "pictures": f"{len(frames)} picture{'s' * (len(frames) > 1)}",
        "scale": pixels if in_pixels else "from 0 to 1000",
        "right": right,
        "bottom": bottom,
    }


def on_the_pictures(entries: Sequence[Placed], frames: Sequence[Frame]) -> list[Located]:
    """An entry with no box, or with one of no height or width, gets all of its picture."""
    own = [frames[min(max(entry.picture or 1, 1), len(frames)) - 1] for entry in entries]
    boxed = [(e.box.corners, frame.size) for e, frame in zip(entries, own, strict=True) if e.box]
    # Boxes that lie off the picture are not in the pixels that were asked for.
    is_in_thousandths = any(
        value > _PAST_THE_EDGE * size[at % 2] for box, size in boxed for at, value in enumerate(box)
    ) and all(max(box) <= THOUSANDTHS[0] for box, _ in boxed)
    located = []
    for entry, (picture, size) in zip(entries, own, strict=True):
        box = picture.bounds
        if entry.box:
            corners = entry.box.corners
            frame = (1, 1) if max(corners) <= 1 else THOUSANDTHS if is_in_thousandths else size
            box = rescale(corners, frame, picture.size)
        located.append(Located(entry, picture.region("", box if box.area else picture.bounds)))
    return located
