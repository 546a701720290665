"""Bringing a request's pictures within what servers take."""

import re
from collections.abc import Callable, Mapping, Sequence

from langgraph_reflect.images.collage import collages
from langgraph_reflect.images.messages import LEFT_OUT
from langgraph_reflect.images.picture import Picture, shrink
from langgraph_reflect.images.regions import Size
from langgraph_reflect.images.turns import Turn

_MOST_BYTES = 14_000_000  # in base64 that is under Gemini's 20 MB for a request
_LEAST_SIDE = 112
_NAMES_A_LIMIT = re.compile(r"(?:at most|only supports) (\d+|one) image", re.IGNORECASE)
_NUMBERED = "(Each picture is a tile of the collage, under its number.)"


def fitted(turns: Sequence[Turn], most: int | None) -> list[Turn]:
    """Earlier turns give up their pictures first. The last turn's are then put side by side."""
    turns = list(turns)
    holding = [at for at, turn in enumerate(turns) if turn.pictures]
    for at in holding:
        if most is None or sum(len(turn.pictures) for turn in turns) <= most:
            break
        role, parts = turns[at]
        if at != holding[-1]:
            turns[at] = Turn(role, [part if isinstance(part, str) else LEFT_OUT for part in parts])
        else:
            numbers = iter(range(1, len(parts) + 1))
            texts = (part if isinstance(part, str) else f"#{next(numbers)}" for part in parts)
            turns[at] = Turn(role, [*collages(turns[at].pictures, most), _NUMBERED, *texts])
    return with_pictures(turns, sized([picture for turn in turns for picture in turn.pictures]))


def limit_named_in(error: Exception) -> int | None:
    """vLLM and Ollama say how many pictures they would have taken."""
    found = _NAMES_A_LIMIT.search(str(error))
    return (int(found[1].lower().replace("one", "1")) or None) if found else None


def sized(
    pictures: Sequence[Picture],
    most_bytes: int = _MOST_BYTES,
    size_for: Callable[[Size], Size] | None = None,
) -> dict[Picture, Picture]:
    """What to send for each. The largest shrink until all fit, to sizes that `size_for` gives."""

    def snapped(picture: Picture) -> Picture:
        return (resized(picture, size_for(picture.size)) if size_for else picture).for_model()

    sent = {picture: snapped(picture) for picture in pictures}
    while sum(len(sent[picture].data) for picture in pictures) > most_bytes:
        shrinkable = [picture for picture in sent if max(sent[picture].size) > _LEAST_SIDE]
        if not shrinkable:
            break
        largest = max(shrinkable, key=lambda picture: len(sent[picture].data))
        smaller = shrink(sent[largest].pixels, 0.7 * max(sent[largest].size))
        sent[largest] = snapped(Picture.from_pixels(smaller))
    return sent


def resized(picture: Picture, size: Size) -> Picture:
    return picture if size == picture.size else Picture.from_pixels(picture.pixels.resize(size))


def with_pictures(turns: Sequence[Turn], sent: Mapping[Picture, Picture]) -> list[Turn]:
    return [
        Turn(role, [p if isinstance(p, str) else sent[p] for p in parts]) for role, parts in turns
    ]
