"""What an environment is."""

import json
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from PIL import Image

from langgraph_reflect.images.attached import pictures_in
from langgraph_reflect.images.messages import parts_of
from langgraph_reflect.images.picture import ImageLike, Picture, load_picture
from langgraph_reflect.images.sources import FetchUrls, open_source
from langgraph_reflect.images.store import ImageStore


@dataclass(frozen=True)
class Observation:
    """What an environment shows and says after an action."""

    image: ImageLike | None = None
    text: str | None = None


@runtime_checkable
class Environment(Protocol):
    """What carries out CIMR's responses."""

    def act(self, response: str) -> Any:
        """Carry out `response`, and give an `Observation`, a picture, or a message's content.

        Raise only if it was not carried out.
        """


def observed(result: Any, fetch_urls: FetchUrls) -> tuple[Picture | None, str]:
    """Text stays text: only an `Observation` can name a file."""
    if isinstance(result, Image.Image | Picture | bytes):
        result = Observation(result)
    if isinstance(result, Observation):
        return None if result.image is None else load_picture(result.image), result.text or ""
    parts = list(parts_of(result))
    if not parts and result not in (None, ""):
        return None, json.dumps(result, ensure_ascii=False, default=str)
    source = next(
        (part for part in parts if not isinstance(part, str) and part.form != "other"), None
    )
    picture = (
        pictures_in([open_source(source, ImageStore.default(), fetch_urls)])[0] if source else None
    )
    return picture, "\n".join(part for part in parts if isinstance(part, str))
