"""What a critic asks the visual prompt generator for."""

from contextlib import suppress
from typing import Literal

from typing_extensions import TypedDict

from langgraph_reflect.english.phrases import same_noun
from langgraph_reflect.errors import InputError
from langgraph_reflect.images.marks import MARK_TYPES, MarkType, rgb
from langgraph_reflect.images.regions import Region

Search = Literal["grounder", "tiles", "strips"]
"""`tiles` asks the model about each part of the picture. `strips` cuts it up for reading."""


class LookRequest(TypedDict):
    anchor: str
    """The phrase to ground."""
    color: str
    mark_type: MarkType
    search: list[Search]
    """Tried in order, until one is able to look for the phrase."""
    within: Region | None
    """Where strips are cut from, if not the whole picture."""


def look_at(
    anchor: str,
    *search: Search,
    color: str = "red",
    mark_type: MarkType = "box",
    within: Region | None = None,
) -> LookRequest:
    searches = list(search or ("grounder", "tiles"))
    return LookRequest(
        anchor=anchor, color=color, mark_type=mark_type, search=searches, within=within
    )


def requested_look(anchor: object, color: object, mark_type: object) -> LookRequest | None:
    """A model's request. A colour or mark that does not exist is no reason not to look."""
    if not isinstance(anchor, str) or not anchor.strip():
        return None
    request = look_at(" ".join(anchor.split())[:200])
    with suppress(InputError):
        rgb(str(color))
        request["color"] = str(color)
    request["mark_type"] = next((m for m in MARK_TYPES if m == str(mark_type).lower()), "box")
    return request


def same_look(a: LookRequest, b: LookRequest) -> bool:
    """Another colour or shape of mark would show nothing new."""
    return same_noun(a["anchor"], b["anchor"]) and (a["search"], a["within"]) == (
        b["search"],
        b["within"],
    )
