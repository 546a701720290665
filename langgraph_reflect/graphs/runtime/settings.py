"""The settings of a graph that are plain values."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, Field, create_model

from langgraph_reflect.errors import InputError, check_choice
from langgraph_reflect.images.marks import MARK_TYPES, MarkType, rgb

RuleName = Literal["weighed", "last"]
RULES: tuple[RuleName, ...] = get_args(RuleName)
NO_LIMIT = 1e9
"""Stands for an infinite `max_seconds`, which JSON cannot hold."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    rule: Annotated[
        RuleName, "Keep the draft until evidence beats it, or take the last answer."
    ] = "weighed"
    max_rounds: Annotated[int, "The most looks to take."] = 3
    max_calls: Annotated[int, "The most chat model calls."] = 24
    max_seconds: Annotated[
        float | None, "For the whole run. Empty gives each step 10 minutes, and 30 seconds a page."
    ] = None
    max_pictures: Annotated[int | None, "The most pictures in one request to the model."] = None
    mark: Annotated[MarkType | None, "The mark to draw, whatever the critic asks for."] = None
    color: Annotated[str | None, "The colour of marks: a CSS name or #rrggbb."] = None
    show_marks: Annotated[bool, "Show the marked picture in the answer's message."] = False
    max_claims: Annotated[int, "The most claims of a context to check."] = 3
    top_k: Annotated[int, "The most entries to read."] = 5
    shortlist: Annotated[int | None, "The most passages to judge. Empty judges them all."] = None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """Those of a factory's arguments that are settings."""
        return cls(**{f.name: arguments[f.name] for f in fields(cls) if f.name in arguments})

    def __post_init__(self) -> None:
        check_choice("rule", self.rule, RULES)
        optional = "shortlist", "max_pictures"
        for name in ("max_rounds", "max_calls", "max_claims", "top_k", *optional):
            least = 0 if name == "max_rounds" else 1
            value = getattr(self, name)
            if name in optional and value is None:
                continue
            if not isinstance(value, int) or value < least:
                raise InputError(f"{name} must be a whole number from {least} up, not {value!r}")
        seconds = self.max_seconds
        if seconds is not None and not (isinstance(seconds, int | float) and seconds > 0):
            raise InputError(f"max_seconds must be a number above 0, not {seconds!r}")
        if seconds is not None:
            object.__setattr__(self, "max_seconds", min(seconds, NO_LIMIT))
        if self.mark is not None:
            check_choice("mark", self.mark, MARK_TYPES)
        if self.color is not None:
            rgb(self.color)


class _Context(BaseModel):
    pass


def context_schema(settings: Settings, names: Collection[str]) -> type[BaseModel]:
    """What a caller, or Studio's form, can change for one run. The defaults are `settings`."""
    described: dict[str, Any] = {}
    for field in (field for field in fields(settings) if field.name in names):
        kind, description = get_args(field.type)
        described[field.name] = kind, Field(getattr(settings, field.name), description=description)
    return create_model("Settings", __base__=_Context, **described)


def settings_for(context: object, built_with: Settings) -> Settings:
    """A subgraph inherits its parent's context, whose `color` is none of its business."""
    return (
        replace(built_with, **context.model_dump()) if isinstance(context, _Context) else built_with
    )
