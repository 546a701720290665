"""mR²AG: decide to retrieve, then judge each passage (arXiv 2411.15041)."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from langchain_core.runnables import Runnable

from langgraph_reflect.checking.v1.rules import Decision
from langgraph_reflect.english.answers import read_from_passage
from langgraph_reflect.errors import check_choice
from langgraph_reflect.graphs.ability import CriticName
from langgraph_reflect.graphs.draft import draft_node
from langgraph_reflect.graphs.drafters import drafter
from langgraph_reflect.graphs.meter import Run, Setup
from langgraph_reflect.graphs.mr2ag.product import product
from langgraph_reflect.graphs.mr2ag.readers.choose import Readers
from langgraph_reflect.graphs.mr2ag.readers.routing import Router
from langgraph_reflect.graphs.mr2ag.shortlist import shortlist as shortlisted
from langgraph_reflect.graphs.settings import Settings
from langgraph_reflect.graphs.state import ReflectGraph
from langgraph_reflect.graphs.wiring import Method, whole_graph
from langgraph_reflect.images.sources import FetchUrls
from langgraph_reflect.knowledge.retrieval import Query, as_library
from langgraph_reflect.models.chat import Chat, ChatModel
from langgraph_reflect.models.loading import Lazy
from langgraph_reflect.models.presets import get_preset
from langgraph_reflect.models.text import Reranker, named_reranker
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report.retrieval import Retrieval
from langgraph_reflect.traces import TraceStore

Knowledge = Runnable[str, Any] | str | os.PathLike[str]

_SHORTLIST = 3
_CALLS_FOR_EVERY_PASSAGE = 2000


def create_mr2ag(
    model: ChatModel,
    *,
    knowledge: Knowledge,
    preset: str | None = None,
    reranker: Reranker | str | None = None,
    critic: CriticName = "auto",
    rule: Literal["product"] = "product",
    top_k: int = 5,
    shortlist: int | Literal["auto"] | None = "auto",
    max_calls: int | None = None,
    max_seconds: float | None = None,
    prompts: Prompts | Mapping[str, str] | None = None,
    traces: TraceStore | str | os.PathLike[str] | None = None,
    fetch_urls: FetchUrls = "never",
) -> ReflectGraph:
    """An uncompiled graph from `messages` (and `draft`, `entry`) to `messages` and `reflection`.

    Args:
        model: Any LangChain chat model that takes pictures.
        knowledge: A `KnowledgeBase`, its folder or address, or any LangChain retriever.
        preset: Supplies the reranker. The embedders are the knowledge base's own.
        reranker: A `Reranker`, or a cross-encoder's name. It orders the shortlist.
        critic: `auto` chooses by the model's size, its adapter and whether it follows a prompt.
        top_k: The most entries to read.
        shortlist: The most passages to judge. None judges them all, as the `paper` preset does.
        max_calls: The most chat model calls, the draft included. The default suits `shortlist`.
        max_seconds: No call or search begins after this.
        prompts: Replacements for any of `Prompts`.
        traces: A folder to log runs in.
        fetch_urls: Which image URLs in messages to download. `any` includes private addresses.
    """
    check_choice("rule for mr2ag", rule, ["product"])
    chat, prompts = Chat(model), Prompts.of(prompts)
    size, reranker = shortlist_for(preset, shortlist, reranker)
    calls = calls_for(size) if max_calls is None else max_calls
    settings = Settings(top_k=top_k, shortlist=size, max_calls=calls, max_seconds=max_seconds)
    setup = Setup.build("mr2ag", chat.name, settings, traces, fetch_urls)
    method = mr2ag_method(setup, chat, prompts, critic, knowledge, reranker)
    draft = draft_node(setup, chat, drafter(chat, prompts, "mr2ag", critic), needs_picture=False)
    return whole_graph(method, draft, "top_k", "shortlist")


def shortlist_for(
    preset: str | None, size: int | Literal["auto"] | None, reranker: Reranker | str | None
) -> tuple[int | None, Reranker | None]:
    reranker = reranker or (None if preset is None else get_preset(preset).reranker)
    if size == "auto":
        size = None if preset and not reranker else _SHORTLIST
    return size, named_reranker(reranker) if isinstance(reranker, str) else reranker


def calls_for(shortlist: int | None) -> int:
    if not isinstance(shortlist, int):
        return _CALLS_FOR_EVERY_PASSAGE
    return max(Settings.max_calls, 2 * shortlist + 2)


def mr2ag_method(
    setup: Setup,
    chat: Chat,
    prompts: Prompts,
    critic: CriticName,
    knowledge: Knowledge,
    reranker: Reranker | None,
) -> Method:
    library = as_library(knowledge)
    readers = Readers.build(critic, chat, prompts, Lazy(lambda: Router(library.embeddings())))

    def decide_retrieval(run: Run) -> None:
        reader, needed = readers.decide(run)
        run.retrieval = Retrieval(needed=needed, critic=reader.name, entries=[], passages=[])
        if not needed:
            run.end("the question needs no outside knowledge")

    def retrieve(run: Run) -> None:
        assert run.retrieval
        case, reader = run.case, readers.by_name[run.retrieval["critic"]]
        query = Query(case["question"], case["draft"], run.pictures, case["entry"])
        found = library.find(query, run.settings.top_k)
        run.retrieval["entries"] = found.entries
        entries, size = reader.entries_to_read(found.matching), run.settings.shortlist
        run.retrieval["passages"] = shortlisted(found, entries, case["question"], size, reranker)
        if not found.matching:
            run.end(f"the {'picture' if case['images'] else 'question'} matches no entry")

    def relevance_filter(run: Run) -> None:
        assert run.retrieval
        reader, relevant = readers.by_name[run.retrieval["critic"]], 0
        waiting = run.retrieval["passages"]
        # A call is kept for the answer from each passage that is, or may turn out, relevant.
        while waiting and ((spare := run.calls_left() - relevant) > 0 or not relevant):
            now, waiting = waiting[: (size := max(spare // 2, 1))], waiting[size:]
            list(chat.each(partial(reader.judge, run), now))
            relevant += sum(passage["relevant"] for passage in now)
        if not relevant:
            run.end("no passage is relevant")

    def answer(run: Run) -> None:
        assert run.retrieval
        reader = readers.by_name[run.retrieval["critic"]]
        relevant = [passage for passage in run.retrieval["passages"] if passage["relevant"]]
        replies = chat.each(partial(reader.answer, run), relevant)
        for passage, reply in zip(relevant, replies, strict=True):
            passage["answer"] = read_from_passage(reply.text, run.case["question"])
            passage["answer_score"] = reply.probability and round(reply.probability, 5)
        run.end("no relevant passage gave an answer")

    stages = [decide_retrieval, retrieve, relevance_filter, answer]
    return Method(replace(setup, method="mr2ag", rule=_decide), stages)


def _decide(run: Run) -> Decision:
    return product(run.retrieval, run.case["draft"]) if run.retrieval else Decision("skipped", "")
