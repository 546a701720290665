"""From the text that a model writes to its tool calls."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import uuid4

from langchain_core.messages import InvalidToolCall, ToolCall, ToolCallChunk
from langchain_core.messages.tool import invalid_tool_call, tool_call, tool_call_chunk

OPEN, CLOSE = "<tool_call>", "</tool_call>"
_FUNCTION = "<function="
MARKUP = (OPEN, CLOSE, _FUNCTION, "</function>", "<parameter=", "</parameter>")

_OPENINGS = (OPEN, _FUNCTION)
_OPENING = re.compile("|".join(_OPENINGS))
_BARE = re.compile(r'(?:\A|(?<=\})\s*[;,]?)\s*(?=\{\s*"name"\s*:\s*"([^"]*)")')
_NAME = re.compile(r'(?:"name"\s*:\s*"|<function=)([^"<>\n]+)[">]')
_END = re.compile(rf"\s*(?:{CLOSE}|(?={OPEN})|\Z)")
_END_OF_MALFORMED = re.compile(rf"{CLOSE}|(?={OPEN})|\Z")
_HEAD = re.compile(r"<function=([^<>\n]+)>")
_PARAMETER = re.compile(r"\s*<parameter=([^<>\n]+)>\n?(.*?)\n?</parameter>", re.DOTALL)
_TAIL = re.compile(r"\s*</function>")
_JSON = json.JSONDecoder(strict=False)  # models leave line breaks in strings
_PYTHON = {"True": True, "False": False, "None": None}  # as Jinja prints them


class Parsed(NamedTuple):
    text: str
    calls: list[ToolCall]
    invalid: list[InvalidToolCall]

    def chunks(self) -> list[ToolCallChunk]:
        whole = [(call["name"], json.dumps(call["args"]), call["id"]) for call in self.calls]
        broken = [(call["name"], call["args"], call["id"]) for call in self.invalid]
        return [
            tool_call_chunk(name=name, args=args, id=call_id, index=index)
            for index, (name, args, call_id) in enumerate([*whole, *broken])
        ]


class CallReader:
    """Reads one reply as it arrives. With no tools, all of it is text."""

    def __init__(
        self, schemas: Mapping[str, Any], begun: str = "", *, parallel: bool = True
    ) -> None:
        """`schemas` has each tool's parameters. `begun` is a call's start, if the prompt has it."""
        self._schemas, self._reply, self._parallel = schemas, begun, parallel
        self._is_forced = bool(begun)
        self._given = 0

    def feed(self, piece: str) -> str:
        """The new text that cannot be part of a call. What follows a call waits for `finish`."""
        if not self._schemas:
            return piece
        self._reply = text = self._reply + piece
        if '{"name"'.startswith("".join(text.split())[:7]):
            return ""
        if opening := _OPENING.search(text):
            text = text[: opening.start()]
        else:
            starts = (each[:n] for each in _OPENINGS for n in range(1, len(each)))
            text = text.removesuffix(next(filter(text.endswith, starts), ""))
        fresh = text.rstrip()[self._given :]
        self._given += len(fresh)
        return fresh

    def finish(self) -> Parsed:
        """The calls, and the text that `feed` has held back."""
        reply, at, text = self._reply, 0, ""
        found: list[ToolCall | InvalidToolCall] = []
        while (bare := _BARE.match(reply, at)) and (self._is_forced or bare[1] in self._schemas):
            call, at = self._read(bare.end())
            found.append(call)
        while opening := _OPENING.search(reply, at):
            text += reply[at : opening.start()]
            call, at = self._read(opening.start())
            found.append(call)
        text += reply[at:]
        if self._is_forced and not found:
            text, found = "", [_malformed(reply, "it names no tool")]
        found = found if self._parallel else found[:1]
        return Parsed(
            (text.rstrip() if found else text)[self._given :],
            [call for call in found if call["type"] == "tool_call"],
            [call for call in found if call["type"] == "invalid_tool_call"],
        )

    def _read(self, start: int) -> tuple[ToolCall | InvalidToolCall, int]:
        """The call that starts there, and where it ends."""
        reply = self._reply
        body = reply[start:].removeprefix(OPEN).lstrip()
        read = self._read_function if body.startswith(_FUNCTION) else _read_json
        try:
            name, args, length = read(body)
            end = len(reply) - len(body) + length
            if closed := _END.match(reply, end):
                end = closed.end()
            elif reply.startswith(OPEN, start):
                raise ValueError(f"expected {CLOSE} after the arguments")
        except (ValueError, RecursionError) as error:
            end = next(_END_OF_MALFORMED.finditer(reply, start + 1)).end()
            return _malformed(reply[start:end], str(error)), end
        return tool_call(name=name, args=args, id=_new_id()), end

    def _read_function(self, body: str) -> tuple[str, dict[str, Any], int]:
        if not (head := _HEAD.match(body)):
            raise ValueError("it names no tool")
        properties = self._schemas.get(head[1], {}).get("properties", {})
        args, at = {}, head.end()
        while parameter := _PARAMETER.match(body, at):
            args[parameter[1]] = _typed(parameter[2], properties.get(parameter[1]))
            at = parameter.end()
        if not (tail := _TAIL.match(body, at)):
            raise ValueError("expected a whole parameter or </function>")
        return head[1], args, tail.end()


def _read_json(body: str) -> tuple[str, dict[str, Any], int]:
    call, length = _JSON.raw_decode(body)
    if not isinstance(call, dict) or not isinstance(name := call.pop("name", None), str):
        raise ValueError("it names no tool")
    args = call.get("arguments", call.get("parameters", None if call else {}))
    if isinstance(args, str):
        args = _JSON.decode(args)
    if not isinstance(args, dict):
        raise ValueError("it has no object of arguments")
    return name, args, length


def _typed(text: str, schema: Any) -> Any:
    """A parameter has no quotes, so only its schema tells the number 7 from the text "7"."""
    value = _PYTHON.get(text.strip(), text)
    with suppress(ValueError):
        value = _JSON.decode(text)
    types = _types(schema)
    return text if "string" in types and not (value is None and "null" in types) else value


def _types(schema: Any) -> set[str]:
    if not isinstance(schema, dict):
        return set()
    named = schema.get("type", [])
    options = [*schema.get("anyOf", []), *schema.get("oneOf", [])]
    return set([named] if isinstance(named, str) else named).union(*map(_types, options))


def _malformed(written: str, error: str) -> InvalidToolCall:
    name = _NAME.search(written)
    # In a stream, LangChain would complete JSON that was cut off, and run the call. The tag in
    # front keeps it from reading this as JSON.
    args = OPEN + written.removeprefix(OPEN)
    return invalid_tool_call(name=name[1] if name else None, args=args, id=_new_id(), error=error)


def _new_id() -> str:
    return f"call_{uuid4().hex[:24]}"
