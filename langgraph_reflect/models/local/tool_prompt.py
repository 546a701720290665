"""A conversation with tools, in the text of a local model's own chat template.

How a template writes calls and results is learnt by having it render an example.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from jinja2 import TemplateError
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from langgraph_reflect.errors import InputError, describe
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.local.prompt import Template
from langgraph_reflect.models.local.tool_calls import MARKUP, CallReader
from langgraph_reflect.models.local.tools import Toolset

Entry = dict[str, Any]
"""A message as a chat template takes it."""


def _call(name: str, args: dict[str, Any], call_id: str | None) -> dict[str, Any]:
    return {"type": "function", "id": call_id or "", "function": {"name": name, "arguments": args}}


_NAME, _KEY, _TEXT, _ID = "example_tool", "example_key", "EXAMPLE", "example01"
_PARAMETERS = {"type": "object", "properties": {_KEY: {"type": "string", "description": "Any."}}}
_FUNCTION = {"name": _NAME, "description": "Any.", "parameters": _PARAMETERS}
_CALL = _call(_NAME, {_KEY: "?"}, _ID)
_PART = {"type": "text", "text": _TEXT}
_ASKED: Entry = {"role": "user", "content": [{"type": "text", "text": "?"}]}
_CALLED: Entry = {"role": "assistant", "content": "", "tool_calls": [_CALL]}
_TEMPLATE_ERRORS = (TemplateError, TypeError, ValueError)


class ToolPrompt(NamedTuple):
    turns: list[Turn]
    """In the order in which `text` shows their pictures."""
    text: str
    reader: CallReader
    """For the reply to it."""


class ToolTemplate:
    def __init__(self, template: Template) -> None:
        self._template = template
        if _NAME not in self._example():
            raise InputError("this model's chat template has no tools")
        self._before_name, self._after_name = self._opening()
        twice = self._example({**_CALLED, "tool_calls": [_CALL, _CALL]})
        self._is_parallel = twice.count(_NAME) > self._example(_CALLED).count(_NAME)

        as_text, as_parts = self._answered(_TEXT), self._answered([_PART])
        self._takes_text = _TEXT in as_text
        if not self._takes_text and _TEXT not in as_parts:
            raise InputError("this model's chat template has no tool results")
        pictured = self._answered([{"type": "image"}, _PART])
        self._takes_pictures = bool(template.image_token) and template.image_token in pictured

        # Tokenizers seldom mark these as control tokens, so `Template.neutralize` lets them by.
        around_result = (as_text if self._takes_text else as_parts).rpartition(_KEY)[2]
        tags = {*MARKUP, "<tools>", "</tools>", *re.findall(r"</?\w+>", around_result)}
        self._tags = re.compile("|".join(map(re.escape, sorted(tags))))
        special = template.special_tokens
        hidden = frozenset(token for token, text in special.items() if text not in MARKUP)
        self.hidden_tokens = hidden if len(hidden) < len(special) else None
        """The control tokens to leave out of a reply, if calls are written with some."""

    def prompt(
        self, messages: Sequence[BaseMessage], turns: Sequence[Turn], toolset: Toolset
    ) -> ToolPrompt:
        """`turns` are the same `messages`, with their pictures opened."""
        order = _call_order(messages)
        messages, turns = [messages[n] for n in order], [turns[n] for n in order]
        entries, begun = self._entries(messages, turns), ""
        if "tool_calls" in entries[-1]:
            raise InputError("the last message has tool calls, and no ToolMessage answers them")
        prefilled = entries[-1]["role"] == "assistant"
        if toolset.is_forced:
            entries.append({**_CALLED, **(entries.pop() if prefilled else {})})
        try:
            text = self._template.apply(
                entries,
                tools=self._neutral(toolset.tools) or None,
                add_generation_prompt=not (prefilled or toolset.is_forced),
                continue_final_message=prefilled and not toolset.is_forced,
            )
        except _TEMPLATE_ERRORS as error:
            cause = describe(error)
            raise InputError(f"the chat template refuses this conversation: {cause}") from error
        if toolset.is_forced:
            named = self._neutral(toolset.name) + self._after_name if toolset.name else ""
            # A last "=" is left to the model, whose tokenizer may join it to the name.
            text = (text.rpartition(_NAME)[0] + named).removesuffix("=")
            begun = (self._before_name + named).removesuffix("=")
        parallel = toolset.parallel and self._is_parallel
        return ToolPrompt(turns, text, CallReader(toolset.schemas, begun, parallel=parallel))

    def _entries(self, messages: Sequence[BaseMessage], turns: Sequence[Turn]) -> list[Entry]:
        entries: list[Entry] = []
        names: dict[str, str] = {}
        moved: list[dict[str, str]] = []
        for message, turn, after in zip(messages, turns, [*messages[1:], None], strict=True):
            content = self._template.content(turn)
            entry: Entry = {"role": turn.role, "content": content}
            if calls := _calls_in(message):
                names |= {call["id"]: call["function"]["name"] for call in calls}
                entry |= {"content": content if turn.parts else "", "tool_calls": calls}
            elif isinstance(message, ToolMessage):
                if not self._takes_pictures:
                    moved += [part for part in content if "text" not in part]
                    content = [part for part in content if "text" in part]
                is_text = self._takes_text and all("text" in part for part in content)
                entry = {
                    "role": "tool",
                    "content": "\n".join(part["text"] for part in content) if is_text else content,
                    "name": names.get(message.tool_call_id) or message.name or "",
                    "tool_call_id": message.tool_call_id,
                }
            entries.append(self._neutral(entry))
            if moved and not isinstance(after, ToolMessage):
                entries.append({"role": "user", "content": moved})
                moved = []
        return entries

    def _neutral(self, value: Any) -> Any:
        """The same data, in which no text can open or close a turn, a call or a result."""
        if isinstance(value, dict):
            return {self._neutral(key): self._neutral(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._neutral(each) for each in value]
        if value is None or isinstance(value, int | float):
            return value
        return self._template.neutralize(self._tags.sub(lambda tag: f"< {tag[0][1:]}", str(value)))

    def _opening(self) -> tuple[str, str]:
        """What a call has before its tool's name, and from there to its arguments."""
        lead = self._example({"role": "assistant", "content": [_PART]}).partition(_TEXT)[0]
        written = self._example(_CALLED).removeprefix(lead.rstrip())
        for token in self._template.special_tokens.values():
            written = written if token in MARKUP else written.replace(token, "")
        reader = CallReader({_NAME: _PARAMETERS})
        said, parsed = reader.feed(written), reader.finish()
        before, _, after = written.lstrip().partition(_NAME)
        opening = re.match(rf'(?s)(.*?)(?:\s*\{{\s*"|<parameter=){_KEY}', after)
        if said or not opening or [call["args"] for call in parsed.calls] != [{_KEY: "?"}]:
            raise InputError("this model's chat template has tool calls in an unknown form")
        return before, opening[1]

    def _answered(self, content: Any) -> str:
        result = {"role": "tool", "content": content, "name": _NAME, "tool_call_id": _ID}
        return self._example(_CALLED, result)

    def _example(self, *entries: Entry) -> str:
        """Empty if the template refuses it."""
        tools = [{"type": "function", "function": _FUNCTION}]
        try:
            return self._template.apply([_ASKED, *entries], tools=tools)
        except _TEMPLATE_ERRORS:
            return ""


def _call_order(messages: Sequence[BaseMessage]) -> list[int]:
    """Most templates show no ids, so a result's place says which call it answers."""
    keys: list[tuple[int, int]] = []
    start, places = 0, dict[str, int]()
    for n, message in enumerate(messages):
        if isinstance(message, ToolMessage):
            keys.append((start, places.get(message.tool_call_id, len(places))))
        else:
            start, places = n, {call["id"]: at for at, call in enumerate(_calls_in(message))}
            keys.append((start, -1))
    return sorted(range(len(messages)), key=keys.__getitem__)


def _calls_in(message: BaseMessage) -> list[dict[str, Any]]:
    """A malformed call stays, without its arguments, since an agent answers it with an error."""
    if not isinstance(message, AIMessage):
        return []
    return [
        *(_call(call["name"], call["args"], call["id"]) for call in message.tool_calls),
        *(_call(call["name"] or "unknown", {}, call["id"]) for call in message.invalid_tool_calls),
    ]
