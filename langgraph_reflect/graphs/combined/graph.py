"""The claim graph: split an answer into claims, gather evidence on each, and change what fails."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from langchain_core.tools import BaseTool

from langgraph_reflect.checking.calibration import Calibration
from langgraph_reflect.checking.looks import OBJECTS
from langgraph_reflect.checking.records import checked_pointers
from langgraph_reflect.checking.v1.rules import RuleName
from langgraph_reflect.environments.protocol import Environment
from langgraph_reflect.errors import InputError, UnusedOption, check_choice
from langgraph_reflect.graphs.ability import CRITICS, CriticName
from langgraph_reflect.graphs.calibrations import (
    CalibrationLike,
    choose_calibration,
    fields_calibration,
    models_of,
    strong_calibrations,
)
from langgraph_reflect.graphs.cimr.graph import Acting, FeedbackName, cimr_loop
from langgraph_reflect.graphs.combined.asking import Asker
from langgraph_reflect.graphs.combined.capable import CapableLooks
from langgraph_reflect.graphs.combined.critique import Splitter
from langgraph_reflect.graphs.combined.deciding import Decider
from langgraph_reflect.graphs.combined.facts import FactChecker
from langgraph_reflect.graphs.combined.looking import Looks
from langgraph_reflect.graphs.combined.measure import Measurer
from langgraph_reflect.graphs.combined.papers import asks_for_a_paper
from langgraph_reflect.graphs.combined.planning import Planner
from langgraph_reflect.graphs.combined.revise import Reviser
from langgraph_reflect.graphs.combined.rows import PrintReader
from langgraph_reflect.graphs.combined.small import SmallLooks
from langgraph_reflect.graphs.combined.state import ClaimState, fresh
from langgraph_reflect.graphs.combined.wiring import Parts, wired
from langgraph_reflect.graphs.draft import draft_node
from langgraph_reflect.graphs.drafters import drafter
from langgraph_reflect.graphs.meter import Traces, as_traces
from langgraph_reflect.graphs.mira.graph import mira_loop
from langgraph_reflect.graphs.mirror.critics.small import SmallCritic
from langgraph_reflect.graphs.mirror.graph import mirror_loop
from langgraph_reflect.graphs.mirror.parts import Mirror
from langgraph_reflect.graphs.mirror.visual_prompts import VisualPromptGenerator
from langgraph_reflect.graphs.mr2ag.graph import (
    Knowledge,
    Reading,
    calls_for,
    extractor_for,
    mr2ag_loop,
    shortlist_for,
)
from langgraph_reflect.graphs.settings import Settings
from langgraph_reflect.graphs.state import Case, ReflectGraph, new_graph
from langgraph_reflect.images.marks import MarkType
from langgraph_reflect.images.sources import FetchUrls
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.named import GrounderLike
from langgraph_reflect.models.grounders.protocol import grounder_name
from langgraph_reflect.models.named import ModelLike
from langgraph_reflect.models.presets import get_preset
from langgraph_reflect.models.text import Extractor, Reranker
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.verifiers.geometry import GEOMETRY
from langgraph_reflect.verifiers.named import as_verifiers, listed_verifiers
from langgraph_reflect.verifiers.protocol import VerifierLike
from langgraph_reflect.verifiers.text import Text

BY_DETECTOR = [OBJECTS, GEOMETRY]
NEEDED_BY = {
    **dict.fromkeys(("reranker", "extractor", "top_k", "shortlist"), "knowledge"),
    **dict.fromkeys(("feedback", "self_correction", "context_update"), "environment"),
}
"""The options that do nothing without another."""


def create_reflect(
    model: ModelLike | None,
    *,
    preset: str | None = None,
    verifiers: Iterable[VerifierLike] = (),
    skip_fields: Sequence[str] = (),
    cut: bool = False,
    knowledge: Knowledge | None = None,
    environment: Environment | BaseTool | None = None,
    grounder: GrounderLike | None = None,
    segmenter: Any = None,
    reranker: Reranker | str | None = None,
    extractor: Extractor | str | None = None,
    critic: CriticName = "auto",
    rule: RuleName = "weighed",
    calibration: CalibrationLike = "auto",
    feedback: FeedbackName = "auto",
    self_correction: bool = True,
    context_update: bool = True,
    top_k: int = 5,
    shortlist: int | Literal["auto"] | None = "auto",
    max_claims: int = 3,
    max_rounds: int = 3,
    max_calls: int | None = None,
    max_seconds: float | None = None,
    max_pictures: int | None = None,
    mark: MarkType | None = None,
    color: str | None = None,
    show_marks: bool = False,
    prompts: Prompts | Mapping[str, str] | None = None,
    traces: Traces = None,
    fetch_urls: FetchUrls = "never",
) -> ReflectGraph:
    """An uncompiled graph that checks each claim of an answer, and changes only those that fail.

    It goes from `messages` (and `draft`, `drafted_by`, `context`, `entry`) to `messages` and
    `reflection`. `max_calls` and `max_seconds` cover the whole run.

    Args:
        model: A chat model or its name. With None, verifiers alone check a given draft.
        verifiers: Names, or your own. They are added to the preset's, and go before the model.
        skip_fields: JSON Pointers to a record's fields that are not in the picture.
        cut: Cut a mention out of prose on one verifier's word, rather than only doubt it.

    The other arguments are those of `create_mirror`, `create_mr2ag`, `create_cimr` and
    `create_mira`.
    """
    _warn_of_unused(locals())
    check_choice("critic", critic, CRITICS)
    chat, prompts, store = (
        None if model is None else Chat(model),
        Prompts.of(prompts),
        as_traces(traces),
    )
    size, reranker = (
        shortlist_for(preset, shortlist, reranker) if knowledge is not None else (1, None)
    )
    settings = Settings(
        rule=rule,
        top_k=top_k,
        shortlist=size,
        max_claims=max_claims,
        max_rounds=max_rounds,
        max_calls=calls_for(size) if max_calls is None else max_calls,
        max_seconds=max_seconds,
        max_pictures=max_pictures,
        mark=mark,
        color=color,
        show_marks=show_marks,
    )
    skipped, given = checked_pointers(skip_fields), listed_verifiers(verifiers)
    plain = chat and chat.speaking(None)
    tool = tool_for(plain, preset, grounder, segmenter, prompts, given)
    models = models_of(chat, tool.grounder, prompts)
    fitted = choose_calibration(calibration, preset, models, 2)
    # A model that points for itself is no second opinion.
    detects = tool.grounder and not (chat and grounder_name(tool.grounder) == chat.name)
    named = as_verifiers(given)
    presets = [*BY_DETECTOR * bool(detects), *(get_preset(preset).verifiers if preset else ())]
    every = as_verifiers([*(name for name in presets if name not in named), *given])
    text = next((each.given for each in every.values() if isinstance(each.given, Text)), None)
    for_fields = (
        fields_calibration() if calibration == "auto" and text and not text.recogniser else None
    )
    decider = Decider(
        fitted if isinstance(fitted, Calibration) else None,
        cut,
        for_fields,
        strong_calibrations(preset, models) if calibration == "auto" else (),
        chat.name if chat else None,
    )
    # With an environment they check what it shows, and not the picture from before the action.
    beside_papers = named.keys() - {OBJECTS} if environment is None else ()
    measurer = Measurer(every, tool.grounder, plain, store, beside_papers, decider)

    write, reading, papers, hands_over = None, None, {}, False
    if chat is None:
        if knowledge is not None or environment is not None or (fitted and fitted.version == 1):
            raise InputError(
                "knowledge, an environment or a version 1 calibration needs a chat model"
            )
        if not measurer.verifiers:
            raise InputError("there is nothing to check with: give a model, a preset or verifiers")
    else:
        write = drafter(chat, prompts, "mirror" if environment is None else "cimr", critic)
        hands_over = asks_for_a_paper(chat, critic, prompts, fitted, environment is not None)
        mirror = Mirror.build(
            chat, prompts, critic, preset, tool.grounder, tool.segmenter, calibration
        )
        papers["mira"] = mira_loop(mirror, chat, prompts, critic, store)
        if knowledge is not None:
            extractor = extractor_for(preset, extractor)
            reading = Reading.build(chat, prompts, critic, knowledge, reranker, extractor)
            papers["mr2ag"] = mr2ag_loop(reading, store)
        if environment is None:
            papers["mirror"] = mirror_loop(mirror, store)
        else:
            switches = feedback, self_correction, context_update
            papers["cimr"] = cimr_loop(
                Acting(chat, prompts, critic, environment, *switches, fetch_urls, named), store
            )
        fitted = mirror.calibration if hands_over else fitted

    def beginning(now: Settings, case: Case) -> dict[str, Any]:
        return fresh(
            "nobody"
            if chat is None
            else "papers"
            if (hands_over or now.rule == "last") and not case.get("tool")
            else "capable"
        )

    draft = draft_node(
        "auto",
        chat,
        write,
        settings,
        store,
        fetch_urls,
        calibration=fitted,
        models=models,
        needs_picture=knowledge is None,
        skip_fields=skipped,
        fresh=beginning,
    )
    changeable = ["rule", "max_claims", "max_rounds", "mark", "color", "show_marks"]
    changeable += ["top_k", "shortlist"] if reading else []
    facts = FactChecker(plain, prompts, reading) if plain and reading else None
    parts = Parts(
        Splitter(
            Planner(plain, prompts) if plain else None, reading, skipped, facts, bool(detects)
        ),
        measurer,
        decider,
        PrintReader(plain, prompts, text) if plain and text else None,
        Looks(
            CapableLooks(plain, prompts, tool),
            SmallLooks(SmallCritic(plain, prompts), tool),
            decider,
        )
        if plain
        else None,
        Asker(plain, prompts, tool.grounder, decider) if plain else None,
        Reviser(plain, prompts),
        papers,
    )
    return wired(new_graph(settings, *changeable, state=ClaimState), draft, parts, store)


def tool_for(
    chat: Chat | None,
    preset: str | None,
    grounder: GrounderLike | None,
    segmenter: Any,
    prompts: Prompts,
    verifiers: Sequence[VerifierLike],
) -> VisualPromptGenerator:
    """A verifier that needs a detector and is given none gets the `small` preset's."""
    if grounder is None and preset is None and any(each in verifiers for each in BY_DETECTOR):
        grounder = get_preset("small").grounder(prompts)
    return VisualPromptGenerator.build(
        chat.model if chat else None, preset, grounder, segmenter, prompts
    )


def _warn_of_unused(given: Mapping[str, Any]) -> None:
    for name, needed in NEEDED_BY.items():
        if given[needed] is None and given[name] != (create_reflect.__kwdefaults__ or {})[name]:
            warnings.warn(f"{name} does nothing without {needed}", UnusedOption, stacklevel=3)
