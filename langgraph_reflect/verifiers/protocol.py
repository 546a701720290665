"""What a verifier is, and what it is given."""

from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from langgraph_reflect.checking.schema import Schema
from langgraph_reflect.claims import Claim, Finding
from langgraph_reflect.errors import InputError
from langgraph_reflect.images.attached import to_show
from langgraph_reflect.images.grounding import Grounding
from langgraph_reflect.images.picture import ImageLike, Picture, load_picture
from langgraph_reflect.images.regions import Region
from langgraph_reflect.limits import MAX_IMAGES
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.protocol import Grounder, plain_grounding


@dataclass(frozen=True)
class Scene:
    """What the claims are about. Its model calls count against the budget, and are traced."""

    pictures: Sequence[Picture]
    """A document gives one for each page, which is drawn when its `pixels` are first used."""
    question: str = ""
    record: Any = None
    """The whole draft, if it is a record."""
    _grounder: Grounder | None = field(default=None, repr=False)
    _chat: Chat | None = field(default=None, repr=False)
    schema: Schema | None = field(default=None, kw_only=True)
    """The record's, if it has one."""

    def find(self, phrase: str, picture: Picture | None = None) -> Grounding:
        """Search a picture, by default the first. With no grounder the status is `unsupported`."""
        if self._grounder is None:
            return Grounding("unsupported", "none")
        return plain_grounding(self._grounder, picture or self.pictures[0], phrase)

    def find_first(self, phrases: Iterable[str]) -> Region | None:
        """In the first picture, the best region for the first of these that is found."""
        return next((found.regions[0] for found in map(self.find, phrases) if found.regions), None)

    def ask(self, question: str, *pictures: ImageLike) -> str:
        """The chat model's reply about these pictures or crops, or else about the scene's own."""
        if self._chat is None:
            raise InputError("there is no chat model to ask")
        shown = [*map(load_picture, pictures)] or to_show(self.pictures, question, MAX_IMAGES)
        return self._chat.ask("verify", *shown, question).text


Findings = Iterable[Finding] | AsyncIterable[Finding] | Awaitable[Iterable[Finding] | None] | None


class Verifier(Protocol):
    """A source of evidence. A plain function can stand for one.

    One whose optional `wave` is "rule" goes first. The default, "tool", gets what those leave open.
    One with a method `wants(claim)` is given only those claims, and does not run without any.
    Only one whose `checks_lists` is true is given the claims of kind `list`.
    """

    @property
    def name(self) -> str:
        """What the report calls it."""

    def verify(self, claims: list[Claim], scene: Scene) -> Findings:
        """Findings on as many of the claims as it can judge. It may be called from many threads."""


VerifierLike = str | Verifier | Callable[[list[Claim], Scene], Findings]
