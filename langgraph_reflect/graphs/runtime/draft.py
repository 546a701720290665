"""The first node of every graph: find the question and its pictures, and get a draft."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import asdict
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage
from langgraph.runtime import get_runtime

from langgraph_reflect.checking.calibration import Models
from langgraph_reflect.checking.records import Record, draft_text, fields_of, is_object
from langgraph_reflect.checking.schema import Schema
from langgraph_reflect.errors import InputError, check_choice, describe
from langgraph_reflect.graphs.runtime.conversation import open_conversation, with_whole_files
from langgraph_reflect.graphs.runtime.drafters import Drafter, Written
from langgraph_reflect.graphs.runtime.meter import GRACE_SECONDS, Meter
from langgraph_reflect.graphs.runtime.nodes import Node, Update
from langgraph_reflect.graphs.runtime.preview import without_previews
from langgraph_reflect.graphs.runtime.settings import Settings, settings_for
from langgraph_reflect.graphs.runtime.state import Case, ReflectState, Stop, begin, done
from langgraph_reflect.images.document import PDF, Page
from langgraph_reflect.images.messages import (
    ImageSource,
    current_question,
    parts_of,
    role_of,
    tool_results,
)
from langgraph_reflect.images.sources import FETCH_URLS, FetchUrls, OutOfReach, can_open
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.limits import MAX_IMAGES, check_question
from langgraph_reflect.models.chat import Chat, metered
from langgraph_reflect.models.named import NO_MODEL
from langgraph_reflect.models.replies import Reply, without_thought
from langgraph_reflect.report import NO_IMAGE, no_usage
from langgraph_reflect.tables import listed
from langgraph_reflect.traces.store import TraceStore, new_trace_id
from langgraph_reflect.workers.deadlines import Overdue
from langgraph_reflect.workers.threads import waiting_until, within

_FOR_ONE_TURN = ("draft", "drafted_by", "context", "entry", "tool")


def draft_node(
    method: str,
    chat: Chat | None,
    write: Drafter | None,
    settings: Settings,
    traces: TraceStore | None,
    fetch_urls: FetchUrls,
    *,
    calibration: str | None = None,
    models: Models | None = None,
    needs_picture: bool = True,
    skip_fields: Sequence[str] = (),
    fresh: Callable[[], Mapping[str, Any]] = dict,
) -> Node:
    """Makes the node. A failure to get a draft is raised, since there is nothing to fall back on.

    If it is the time that runs out, the report is an `error` with that cause and no answer.
    `calibration` is a digest, and `fresh` gives the graph's own keys as each turn begins with them.
    """
    check_choice("value of fetch_urls", fetch_urls, FETCH_URLS)
    plain, model = chat and chat.speaking(None), chat.name if chat else NO_MODEL
    made_for = models and models.model_dump()

    def draft(state: ReflectState) -> Update:
        messages = without_previews(state.get("messages") or [])
        case = _case(state, messages, skip_fields)
        case["trace_id"] = new_trace_id() if traces else None
        case["settings"] = asdict(settings_for(get_runtime().context, settings))
        given, context = case["draft"], _given_context(state)
        _, sources = current_question(messages)
        if case["tool"]:  # a spreadsheet beside the receipt must not switch the guard off
            sources = [source for source in sources if can_open(source, fetch_urls)] or sources
        messages = _with_context(messages, context)
        meter, stop = Meter(method, "draft", traces, case, no_usage()), None
        try:
            check_question("".join([case["question"], *context]), len(sources))
            if sources or not needs_picture:
                _open(meter, messages, sources, fetch_urls)
            else:
                stop = done(NO_IMAGE)
        except Overdue as error:
            stop = Stop(kind="error", reason=f"the pictures were not opened: {error}", late=True)
        except OutOfReach as error:
            stop = done(str(error))
        except (InputError, OSError) as error:
            if not given and isinstance(error, InputError):
                raise
            stop = Stop(kind="error", reason=describe(error))
        used = {"method": method, "model": model, **case["settings"]}
        used["calibration"] = calibration if meter.settings.rule == "weighed" else None
        keys = "question", "images", "conversation", "context", "entry", "drafted_by", "tool"
        start = {key: case.get(key) for key in keys}
        meter.log(
            "start", "start", **start, given_draft=given or None, settings=used, models=made_for
        )
        pending_turn = None
        if not given and not (stop and stop.get("late")):
            if plain is None or write is None:
                raise InputError("there is no draft to check, and no model to write one")
            # A served model reads all of a long PDF for itself, which is more than we could show.
            pages = case.get("pages", [])
            is_long = len(pages) > MAX_IMAGES and _is_a_pdf(meter, pages) and not plain.is_local
            try:
                with metered(meter), waiting_until(meter.deadline):
                    written = (
                        _unchecked(meter, plain, messages) if stop or is_long else write(meter)
                    )
            except Overdue as error:
                written = Written("")
                stop = Stop(kind="error", reason=f"no draft was written: {error}", late=True)
            case["draft"], pending_turn, case["drafted_by"] = written.answer, written.turn, model
            if written.thought is not None:
                case["thought"] = written.thought
        meter.announce(draft=case["draft"])
        meter.clock()
        schema = (
            Schema(type(state["draft"]), state["draft"]) if is_object(state.get("draft")) else None
        )
        return {
            **begin(case),
            **dict.fromkeys(_FOR_ONE_TURN),
            **fresh(),
            "usage": meter.usage,
            "stop": stop,
            "pending_turn": pending_turn,
            "record_schema": schema,
        }

    return Node(draft)


def _open(
    meter: Meter, messages: list[BaseMessage], sources: Sequence[ImageSource], fetch_urls: FetchUrls
) -> None:
    """Opens the pictures by the deadline, and then sets that anew for their number."""
    opener = copy(meter)
    opener.case = meter.case.copy()  # if it is left behind, it must not change the run's
    with waiting_until(meter.deadline):
        within(partial(open_conversation, opener, messages, sources, fetch_urls), GRACE_SECONDS)
    meter.case.update(opener.case)
    meter.set_deadline()


def _case(state: ReflectState, messages: list[BaseMessage], skip_fields: Sequence[str]) -> Case:
    """A closing answer is the draft, and is taken off `messages`."""
    given = "" if state.get("draft") is None else draft_text(state["draft"])
    drafted_by, message_id = state.get("drafted_by"), str(uuid.uuid4())
    if messages and isinstance(answer := messages[-1], AIMessage) and not answer.tool_calls:
        if not given:
            given = without_thought(answer.text) or str(answer.text)
            drafted_by = drafted_by or answer.response_metadata.get("model_name")
        message_id = answer.id or message_id
        messages.pop()
    if not messages:
        raise InputError("there is no question: give the graph at least one message")
    if record := Record.within(given):
        fields_of(record.value, [] if state.get("tool") else skip_fields)
    return Case(
        tool=state.get("tool"),
        question=current_question(messages)[0],
        images=[],
        conversation=[],
        draft=given,
        drafted_by=drafted_by and str(drafted_by),
        entry=None if state.get("entry") is None else str(state["entry"]),
        context=[*_given_context(state), *tool_results(messages)],
        rounds_before=0,
        message_id=message_id,
        trace_id=None,
        settings={},
    )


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


def _is_a_pdf(meter: Meter, pages: Sequence[str]) -> bool:
    pictures = map(meter.picture, pages)
    return {page.document.mime_type for page in pictures if isinstance(page, Page)} == {PDF}


def _unchecked(meter: Meter, chat: Chat, messages: Sequence[BaseMessage]) -> Written:
    """Pass the messages on untouched: a hosted model may open what cannot be opened here."""
    reply = Reply.read(chat.send(with_whole_files(messages), scored=False), pictures=0)
    texts = [(role_of(m), [p for p in parts_of(m.content) if isinstance(p, str)]) for m in messages]
    meter.after_call(chat.name, "draft", [Turn(*text) for text in texts], reply)
    return Written(reply.text)
