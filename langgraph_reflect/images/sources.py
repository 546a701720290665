"""Opening the pictures and documents that messages hold or point to."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal, TypeVar, get_args

from langchain_core.messages import BaseMessage, HumanMessage

from langgraph_reflect.cache import ByteCache
from langgraph_reflect.errors import InputError
from langgraph_reflect.images.attached import Attached, from_bytes, load_attached
from langgraph_reflect.images.document import Document
from langgraph_reflect.images.fetch import fetch
from langgraph_reflect.images.messages import ImageSource, parts_of
from langgraph_reflect.images.picture import ImageLike
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.limits import MAX_IMAGES, check_image_bytes, check_question

FetchUrls = Literal["never", "public", "any"]
FETCH_URLS: tuple[FetchUrls, ...] = get_args(FetchUrls)

T = TypeVar("T")

_NAME = "the image in the message"
_inline = ByteCache[Attached](256 * 2**20, lambda picture: picture.nbytes)


class OutOfReach(InputError):
    """The message only points to a picture, which a hosted model may still be able to see."""


def can_open(source: ImageSource, fetch_urls: FetchUrls) -> bool:
    return source.form in ("base64", "sha256") or (source.form == "url" and fetch_urls != "never")


def open_source(source: ImageSource, store: ImageStore, fetch_urls: FetchUrls) -> Attached:
    """Text from a message is never opened as a local path."""
    if source.form == "sha256":
        return store.attached(source.value)
    if source.form == "other":
        raise OutOfReach(f"the attachment is no picture or PDF, but {source.value[:80]}")
    if source.form == "file_id":
        raise OutOfReach("the image is a provider's file id: send its bytes instead")
    if source.form == "url":
        if not source.value.lower().startswith(("http://", "https://")):
            raise OutOfReach(
                "the image is a path or an address that is never opened: send its bytes"
            )
        if fetch_urls == "never":
            raise OutOfReach('the image is a URL: send its bytes, or set fetch_urls="public"')
        return from_bytes(fetch(source.value, allow_private=fetch_urls == "any"), _NAME)
    encoded = source.value.rpartition(",")[2] if source.value.startswith("data:") else source.value
    check_image_bytes(len(encoded) * 3 // 4 - 2, _NAME)
    try:
        data = base64.b64decode(encoded + "==", altchars=b"-_")
    except ValueError:
        raise InputError(f"{_NAME}: not valid base64") from None
    return _inline.get(hashlib.sha256(data).digest(), lambda: from_bytes(data, _NAME))


def open_recent(
    messages: Sequence[BaseMessage],
    needed: Sequence[ImageSource],
    open_image: Callable[[ImageSource], T],
) -> dict[ImageSource, T]:
    """Opens all of `needed`. The others are only context, so old or broken ones are dropped."""
    opened = {source: open_image(source) for source in needed}
    every = [p for message in messages for p in parts_of(message.content) if not isinstance(p, str)]
    for source in reversed(every[-MAX_IMAGES:]):
        if source not in opened:
            with suppress(InputError):
                opened[source] = open_image(source)
    return opened


def stored_message(files: Sequence[ImageLike | Document], question: str) -> HumanMessage:
    """Like `image_message`, but it holds only hashes, and so is for our own graphs alone."""
    check_question(question, len(files))
    hashes = (ImageStore.default().put(load_attached(each)) for each in files)
    blocks = (ImageSource("sha256", each).block() for each in hashes)
    return HumanMessage([*blocks, {"type": "text", "text": question}])
