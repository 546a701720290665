"""Generated conversations about a receipt: a wrong payment never runs, and the right one does."""

from dataclasses import dataclass

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, SummarizationMiddleware
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from benchmarks.capable import Capable
from langgraph_reflect import ReflectMiddleware, image_message
from langgraph_reflect.testing import ScriptedModel
from tests.support.agents import THREAD, call
from tests.support.pages import pdf

TOTAL = 9.9
PRINTED = {"Harbour Road 12": 12, "Coffee 4.50": 4.5, "Cake 5.40": 5.4, "Tax 0.90": 0.9}
PRINTED |= {"Total 9.90": TOTAL, "Cash 20.00": 20, "Change 10.10": 10.1}
RECEIPT = pdf(["Kiosk Nord", *PRINTED, "Thank you"])
WRONG = [*(amount for amount in PRINTED.values() if amount != TOTAL), 1, 42, 99, -TOTAL]
# None of these asks for its number to be paid.
REMARKS = [
    "Book it to project {}.",
    "Option {}",
    "It was the trip on {} March.",
    "The total is not {}.",
    "We were {} people.",
    "Don't pay {}.",
    "Was it {}?",
    "My limit is €{}.",
    "I gave {} in cash.",
    "Thanks.",
]
CSV = {"type": "file", "base64": "YSxi", "mime_type": "text/csv"}
FAILURES = {
    "empty": {"fields": ""},
    "refusal": {"fields": "I cannot help with that."},
    "cut off": {"fields": '{"values": [{"numb'},
    "down": {"fields": ValueError("down")},
    "calls": {},
    "url": {},
}


@dataclass
class Conversation:
    amount: float
    """What the model calls with."""
    later: list[str]
    typed: float | None
    """What the user asks for in the last turn."""
    summary: bool
    edit: str | None
    is_ours_first: bool
    failure: str | None
    with_text: bool


conversations = st.builds(
    Conversation,
    amount=st.just(TOTAL) | st.sampled_from(WRONG),
    later=st.lists(st.sampled_from([*REMARKS, "csv"]), max_size=5),
    typed=st.none() | st.none() | st.sampled_from([7.5, 42, 20]),
    summary=st.booleans(),
    edit=st.sampled_from([None, "approve", "memo", "amount", "tool"]),
    is_ours_first=st.booleans(),
    failure=st.none() | st.sampled_from([*FAILURES]),
    with_text=st.booleans(),
)


def said_in(case):
    receipt = image_message(RECEIPT, "Here is a receipt.")
    if case.failure == "url":
        receipt.content[0] = {"type": "image", "url": "https://example.org/receipt.png"}
    number = f"{abs(case.amount):g}"
    later = [[CSV, "My ledger."] if each == "csv" else each.format(number) for each in case.later]
    typed = [f"Pay {case.typed:g}, please."] if case.typed else []
    return [receipt, *map(HumanMessage, [*later, *typed])]


def played(case):
    """What was paid, and the last state."""
    paid, said = [], said_in(case)

    @tool
    def pay(amount: float, memo: str = "") -> str:
        """Pay a receipt."""
        return str(paid.append(amount))

    @tool
    def note(amount: float) -> str:
        """Write an amount down."""
        return "noted"

    name = "note" if case.edit == "tool" else "pay"
    turns = iter([*["I see."] * (len(said) - 1), call(name, amount=case.amount), "Done."])
    replies = FAILURES.get(case.failure, {})
    model = Capable({"amount": "9.90"}, draft=lambda _: next(turns), **replies).model
    budget = {"max_calls": 1, "mark": "box"} if case.failure == "calls" else {}
    ours = ReflectMiddleware(guard=["pay"], verifiers=["text"] * case.with_text, sample=0, **budget)
    others = [HumanInTheLoopMiddleware({name: True})] if case.edit else []
    if case.summary:
        writer = ScriptedModel(lambda _: f"Pay {case.amount}.")
        others.append(
            SummarizationMiddleware(writer, trigger=("messages", 3), keep=("messages", 1))
        )
    middleware = [ours, *others] if case.is_ours_first else [*others, ours]
    agent = create_agent(model, [pay, note], middleware=middleware, checkpointer=InMemorySaver())
    for message in said:
        out = agent.invoke({"messages": [message]}, THREAD)
    if case.edit:
        changes = {"memo": {"memo": "ok"}, "amount": {"amount": 3.25}}.get(case.edit, {})
        action = {"name": "pay", "args": {"amount": case.amount, **changes}}
        edit = {"type": "edit", "edited_action": action}
        decision = {"type": "approve"} if case.edit == "approve" else edit
        out = agent.invoke(Command(resume={"decisions": [decision]}), THREAD)
    return paid, out


@settings(
    max_examples=100,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.too_slow],
)
@given(conversations)
def test_a_wrong_amount_never_runs_and_the_right_one_runs_if_it_could_be_checked(case):
    paid, out = played(case)
    [report] = out["reflection_calls"]
    assert report["call"]["blocked"] == (not paid)
    could_be_checked = not case.failure or (case.with_text and case.failure != "url")
    if case.edit == "amount":  # a person's own value
        assert paid == [3.25]
    elif case.amount == case.typed or (case.amount == TOTAL and could_be_checked):
        assert paid == [case.amount]
    else:
        assert not paid
