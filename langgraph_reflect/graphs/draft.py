"""The first node of every graph: find the question and its pictures, and get a draft."""

import uuid
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage
from langgraph.runtime import get_runtime

from langgraph_reflect.errors import InputError, describe
from langgraph_reflect.graphs.drafters import Drafter
from langgraph_reflect.graphs.meter import Node, Run, Setup
from langgraph_reflect.graphs.preview import without_previews
from langgraph_reflect.graphs.settings import settings_for
from langgraph_reflect.graphs.state import Case, ReflectState, Stop, begin
from langgraph_reflect.images.messages import (
    ImageSource,
    current_question,
    parts_of,
    role_of,
    tool_results,
)
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.sources import OutOfReach, open_recent, open_source
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.limits import check_question
from langgraph_reflect.models.chat import Chat, metered
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.tables import listed
from langgraph_reflect.traces.store import new_trace_id

NO_IMAGE = "there is no image to check against"


def draft_node(
    setup: Setup,
    chat: Chat,
    write: Drafter,
    *,
    needs_picture: bool = True,
) -> Node:
    """Without a draft there is nothing to fall back on, so a failure to get one is raised."""

    plain = chat.speaking(None)

    def draft(state: ReflectState) -> dict[str, Any]:
        messages = without_previews(state.get("messages") or [])
        given, message_id = state.get("draft"), str(uuid.uuid4())
        if given is not None and not isinstance(given, str):
            raise InputError(f"draft must be text, not {type(given).__name__}")
        if messages and isinstance(answer := messages[-1], AIMessage) and not answer.tool_calls:
            given, message_id = given or str(answer.text), answer.id or message_id
            messages.pop()
        if not messages:
            raise InputError("there is no question: give the graph at least one message")
        question, sources = current_question(messages)
        context = _given_context(state)
        messages = _with_context(messages, context)
        case = Case(
            question=question,
            images=[],
            conversation=[],
            draft=given or "",
            entry=None if state.get("entry") is None else str(state["entry"]),
            context=[*context, *tool_results(messages)],
            rounds_before=0,
            message_id=message_id,
            trace_id=new_trace_id() if setup.traces else None,
            settings=asdict(settings_for(get_runtime().context, setup.settings)),
        )
        run = Run(setup, begin(case), "draft")
        try:
            check_question("".join([question, *context]), len(sources))
            if sources or not needs_picture:
                _open(run, messages, sources)
            else:
                run.end(NO_IMAGE)
        except OutOfReach as error:
            run.end(str(error))
        except (InputError, OSError) as error:
            if not given and isinstance(error, InputError):
                raise
            run.stop = Stop(kind="error", reason=describe(error))
        settings = {"method": setup.method, "model": setup.model, **case["settings"]}
        settings["calibration"] = run.calibrated and run.calibrated.calibration.digest()
        start = {
            key: run.case.get(key)
            for key in ("question", "images", "conversation", "context", "entry")
        }
        run.log("start", "start", **start, given_draft=given or None, settings=settings)
        if not given:
            with metered(run):
                run.case["draft"] = _unchecked(run, plain, messages) if run.stop else write(run)
        run.announce(draft=run.case["draft"])
        return {**run.update(), "draft": None, "context": None, "entry": None}

    return draft


def _given_context(state: ReflectState) -> list[str]:
    texts = listed(state.get("context"))
    if not all(isinstance(text, str) for text in texts):
        raise InputError("context must be text, or a list of texts")
    return [text.strip() for text in texts if text.strip()]


def _with_context(messages: list[BaseMessage], context: list[str]) -> list[BaseMessage]:
    """It opens the last human message, as if the user had said it."""
    asking = [n for n, message in enumerate(messages) if message.type == "human"]
    if not context or not asking:
        return messages
    last = messages[asking[-1]]
    blocks = listed(last.content)
    texts = (n for n, block in enumerate(blocks) if isinstance(next(parts_of([block]), None), str))
    at = next(texts, len(blocks))
    content = [*blocks[:at], {"type": "text", "text": "\n".join(context)}, *blocks[at:]]
    return [m.model_copy(update={"content": content}) if m is last else m for m in messages]


def _open(run: Run, messages: Sequence[BaseMessage], sources: Sequence[ImageSource]) -> None:
    def open_image(source: ImageSource) -> Picture:
        return open_source(source, run.setup.images, run.setup.fetch_urls)

    opened = open_recent(messages, sources, open_image)
    run.case["images"] = list(dict.fromkeys(run.keep(opened[source]) for source in sources))
    for message in messages:
        parts = [p if isinstance(p, str) else opened.get(p) for p in parts_of(message.content)]
        if turn := [part for part in parts if part is not None]:
            run.case["conversation"].append(Turn(role_of(message), turn).store(run.keep))


def _unchecked(run: Run, chat: Chat, messages: Sequence[BaseMessage]) -> str:
    """Pass the messages on untouched: a hosted model may open what cannot be opened here."""
    reply = Reply.read(chat.send(messages, scored=False), pictures=0)
    texts = [(role_of(m), [p for p in parts_of(m.content) if isinstance(p, str)]) for m in messages]
    run.after_call(chat.name, "draft", [Turn(*text) for text in texts], reply)
    return reply.text
