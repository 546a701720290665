"""Handing over to the papers' own loops, for the options and models that ask for one of those."""

from collections.abc import Sequence
from dataclasses import asdict

from langgraph_reflect.checking.calibration import AnyCalibration
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.english.statements import divide
from langgraph_reflect.graphs.combined.state import ClaimState, open_to_a_look
from langgraph_reflect.graphs.mira.context_claims import statements_of
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Report

_THEIR_PROMPTS = frozenset(
    "brief read count visible critique revise read_close_ups legend_found legend_absent restate "
    "mirror_system list_claims doubt reconsider mira_system locate_molmo locate_qwen "
    "locate_gemini".split()
)


def asks_for_a_paper(
    chat: Chat, critic: str, prompts: Prompts, calibration: AnyCalibration | None, acts: bool
) -> bool:
    replaced = {name for name, _ in asdict(prompts).items() - asdict(Prompts()).items()}
    is_first_version = calibration is not None and calibration.version == 1
    return bool(
        chat.formats or critic != "auto" or replaced & _THEIR_PROMPTS or is_first_version or acts
    )


def next_paper(names: Sequence[str], state: ClaimState) -> str:
    """The first of these that applies. Each starts from the answer of the one before."""
    goes_on = not (state["stop"] or state["case"].get("tool"))
    return next((name for name in names if goes_on and _applies(name, state)), "terminate")


def _applies(paper: str, state: ClaimState) -> bool:
    case, earlier = state["case"], state["earlier"]
    if paper == "mr2ag":
        return state["retrieval"] is None
    if not case["images"]:
        return False
    if paper == "mira":
        return statements_of(case)[2]
    if paper == "cimr":
        return True
    if earlier is None:
        return bool(open_to_a_look(state) or not state["claims"])
    retrieved = "retrieval" in earlier and earlier["retrieval"]["needed"]
    return not retrieved and not _has_tested_the_answer(earlier, case["question"])


def _has_tested_the_answer(report: Report, question: str) -> bool:
    asked = divide(question)[0]
    stance = parse_question(asked).stance
    own = [each for each in report["claims"] if each["question"] == asked]
    tested = any(stance(each["answer"] or "") == stance(report["draft"]) for each in own)
    return tested or (bool(own) and report["status"] == "confirmed")
