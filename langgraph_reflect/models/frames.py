"""The frame in which a capable model is asked for boxes: 0 to 1000, or pixels that it really sees.

A model that works in pixels counts them after its server has resized the picture. So it is sent a
size that the server leaves alone.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from langgraph_reflect.images.collage import collages
from langgraph_reflect.images.messages import LEFT_OUT
from langgraph_reflect.images.picture import MODEL_SIDE, Picture
from langgraph_reflect.images.regions import Size
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.fitting import sized, with_pictures
from langgraph_reflect.models.grounders.conventions import convention_of

THOUSANDTHS = 1000, 1000

_PATCH = 28
_QWEN_TOKENS = 1024
# What every Claude takes without resizing. Later ones take more.
_CLAUDE_SIDE, _CLAUDE_TOKENS, _CLAUDE_PIXELS = 1568, 1568, 1_150_000


class Frame(NamedTuple):
    picture: Picture
    size: Size
    """The coordinates of its far corner."""


def pixel_size_for(chat: Chat) -> Callable[[Size], Size] | None:
    """What gives the size to send a picture at. None for a model that works from 0 to 1000."""
    if "claude" in f"{chat.name} {getattr(chat.base, 'base_model_id', '')}".lower():
        return _for_claude
    return partial(on_patch_grid, chat) if convention_of(chat.name) == "qwen2.5-vl" else None


def on_patch_grid(chat: Chat, size: Size) -> Size:
    """A size that Qwen2.5-VL's processor leaves alone."""
    tokens = min(getattr(chat.base, "max_visual_tokens", None) or _QWEN_TOKENS, _QWEN_TOKENS)
    scale = min(1 / _PATCH, math.sqrt(tokens / math.prod(size)), MODEL_SIDE // _PATCH / max(size))
    columns, rows = (min(max(2, int(side * scale)), tokens // 2) for side in size)
    return columns * _PATCH, rows * _PATCH


def _for_claude(size: Size) -> Size:
    scale = min(1, _CLAUDE_SIDE / max(size), math.sqrt(_CLAUDE_PIXELS / math.prod(size)))
    while True:
        width, height = (max(1, int(side * scale)) for side in size)
        if math.ceil(width / _PATCH) * math.ceil(height / _PATCH) <= _CLAUDE_TOKENS:
            return width, height
        scale *= 0.99


def framed(
    turns: Sequence[Turn],
    pictures: Sequence[Picture],
    most: int | None,
    pixel_size: Callable[[Size], Size] | None,
) -> tuple[list[Turn], list[Frame]]:
    """The turns as they will be sent, and a frame for each of `pictures` or for their collages."""
    if most and sum(len(turn.pictures) for turn in turns) > most:
        pictures = collages(pictures, most) if len(pictures) > most else pictures
        turns = _showing_only(turns, pictures)
    if pixel_size is None:
        return list(turns), [Frame(picture, THOUSANDTHS) for picture in pictures]
    sent = sized([picture for turn in turns for picture in turn.pictures], size_for=pixel_size)
    sizes = {picture.hash: copy.size for picture, copy in sent.items()}
    frames = [Frame(picture, sizes.get(picture.hash, picture.size)) for picture in pictures]
    return with_pictures(turns, sent), frames


def _showing_only(turns: Sequence[Turn], pictures: Sequence[Picture]) -> list[Turn]:
    """They stand in the last turn that had any."""
    last = max(at for at, turn in enumerate(turns) if turn.pictures)
    return [
        Turn(role, [*pictures, *(part for part in parts if isinstance(part, str))])
        if at == last
        else Turn(role, [part if isinstance(part, str) else LEFT_OUT for part in parts])
        for at, (role, parts) in enumerate(turns)
    ]
