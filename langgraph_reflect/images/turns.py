"""A conversation whose pictures have been opened, and its other forms."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from typing_extensions import TypedDict

from langgraph_reflect.images.attached import Attached, pictures_in
from langgraph_reflect.images.document import Document
from langgraph_reflect.images.messages import ImageSource, Role, parts_of, role_of
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.limits import check_question

MESSAGE_CLASSES: dict[Role, Callable[[Any], BaseMessage]] = {
    "system": SystemMessage,
    "user": HumanMessage,
    "assistant": AIMessage,
}


class StoredTurn(TypedDict):
    """A turn as plain JSON. A picture is `{"type": "image", "sha256": ...}`."""

    role: Role
    content: list[dict[str, str]]


class Turn(NamedTuple):
    role: Role
    parts: Sequence[str | Picture]

    @classmethod
    def read(cls, message: BaseMessage, open_image: Callable[[ImageSource], Attached]) -> "Turn":
        parts: list[str | Picture] = []
        for part in parts_of(message.content):
            if isinstance(part, str):
                parts.append(part)
            elif part.form != "other":
                parts += pictures_in([attached := open_image(part)])
                if isinstance(attached, Document):
                    check_question("", len(attached.pages))
        return cls(role_of(message), parts)

    @classmethod
    def load(cls, stored: StoredTurn, get: Callable[[str], Picture]) -> "Turn":
        parts = [p["text"] if p["type"] == "text" else get(p["sha256"]) for p in stored["content"]]
        return cls(stored["role"], parts)

    @property
    def pictures(self) -> list[Picture]:
        return [part for part in self.parts if isinstance(part, Picture)]

    def store(self, put: Callable[[Picture], str]) -> StoredTurn:
        content = [
            {"type": "text", "text": p}
            if isinstance(p, str)
            else {"type": "image", "sha256": put(p)}
            for p in self.parts
        ]
        return StoredTurn(role=self.role, content=content)

    def message(self) -> BaseMessage:
        kind = MESSAGE_CLASSES[self.role]
        if not self.pictures:
            return kind("\n".join(map(str, self.parts)))
        blocks: list[str | dict[str, Any]] = [
            {"type": "text", "text": part} if isinstance(part, str) else part.block()
            for part in self.parts
        ]
        return kind(blocks)
