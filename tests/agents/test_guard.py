"""Tool calls that are checked before they run, and doubts that go to a person."""

import json
from decimal import Decimal

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langgraph.types import Command
from pydantic import BaseModel, Field

from benchmarks.capable import Capable, claim
from langgraph_reflect import InputError, ReflectMiddleware, TraceStore, create_mirror
from langgraph_reflect.limits import MAX_LEAVES
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.traces.stats import run_of, stats_of
from langgraph_reflect.verifiers import Finding
from tests.support.agents import THREAD, question
from tests.support.fakes import knowing
from tests.support.versions import tells_who_edited

SURE = knowing({"/total": 9.9}, "ledger", decisive=True)
READER = knowing({"/total": 9.9}, "reader", region=(10, 10, 90, 40))


def booking(*totals, **more):
    calls = [
        {"name": "book", "args": {"total": total, **more}, "id": f"call-{n}-{total}"}
        for n, total in enumerate(totals)
    ]
    return AIMessage("", tool_calls=calls)


class Agent:
    """Its model gives `turns` in order, and its crops show `sees`."""

    def __init__(self, *turns, sees=None, claims=(), before=(), after=(), saver=None, **options):
        self.booked, waiting = [], iter([*turns, "Done."])

        @tool
        def book(total: float = Field(gt=0), note: str = "") -> str:
            """Book an expense."""
            self.booked.append(total)
            return "ok"

        self.reader = Capable(sees or {}, claims, draft=lambda _: next(waiting))
        agent_options = {"response_format": options.pop("response_format", None)}
        ours = ReflectMiddleware(**{"guard": ["book"], "verifiers": [READER], **options})
        middleware = [*before, ours, *after]
        self.graph = create_agent(
            self.reader.model, [book], middleware=middleware, checkpointer=saver, **agent_options
        )


def refusals(out):
    return [m.text for m in out["messages"] if m.type == "tool" and m.status == "error"]


def test_a_wrong_call_does_not_run_and_the_model_calls_again(drive):
    agent = Agent(booking(7.9, note="lunch"), booking(9.9, note="lunch"), sees={"total": "9.90"})
    out = drive.invoke(agent.graph, question("Book this."))
    [told] = refusals(out)
    assert agent.booked == [9.9] and '"given": 7.9, "read": 9.9' in told
    assert out["messages"][1].tool_calls[0]["args"]["total"] == 7.9
    first, second = out["reflection_calls"]
    assert (first["call"]["blocked"], second["call"]["blocked"]) == (True, False)
    assert first["doubts"] == ["/total"] and first["claims"][0]["origin"] == "tool_call"


def test_an_attachment_that_cannot_be_opened_does_not_switch_the_guard_off():
    agent, asked = Agent(booking(7.9)), question("Book this.")
    asked["messages"][0].content.append({"type": "file", "base64": "YSxi", "mime_type": "text/csv"})
    assert refusals(agent.graph.invoke(asked)) and not agent.booked


def test_of_parallel_calls_only_the_doubted_one_is_stopped(drive):
    agent = Agent(booking(7.9, 9.9), guard=True)
    out = drive.invoke(agent.graph, question("Book this."))
    assert agent.booked == [9.9] and len(refusals(out)) == 1


@pytest.mark.parametrize("place", ["before", "after"])
def test_a_decisive_finding_corrects_the_call_before_a_person_approves_it(drive, saver, place):
    wrong = booking(7.9)
    [call] = wrong.tool_calls
    wrong.content = [{"type": "tool_use", "id": call["id"], "name": "book", "input": call["args"]}]
    approval = {place: [HumanInTheLoopMiddleware({"book": True})]}
    agent = Agent(wrong, verifiers=[SURE], saver=saver, **approval)
    [pause] = drive.invoke(agent.graph, question("Book this."))["__interrupt__"]
    assert pause.value["action_requests"][0]["args"] == {"total": 9.9}
    out = drive.invoke(agent.graph, Command(resume={"decisions": [{"type": "approve"}]}))
    assert agent.booked == [9.9] and "7.9" not in json.dumps(out["messages"][1].content[0]["input"])


@pytest.mark.parametrize(
    ("place", "edit", "booked"),
    [
        ("before", None, []),
        ("after", None, []),
        pytest.param("before", 9.95, [9.95], marks=tells_who_edited),
    ],
)
def test_an_approval_does_not_lift_a_doubt_but_an_edit_does(saver, place, edit, booked):
    agent = Agent(booking(7.9), saver=saver, **{place: [HumanInTheLoopMiddleware({"book": True})]})
    agent.graph.invoke(question("Book this."), THREAD)
    edited = {"type": "edit", "edited_action": {"name": "book", "args": {"total": edit}}}
    decisions = [edited if edit else {"type": "approve"}]
    agent.graph.invoke(Command(resume={"decisions": decisions}), THREAD)
    assert agent.booked == booked


def broken(claims, scene):
    raise OSError("no licence")


@pytest.mark.parametrize(
    ("options", "total", "runs"),
    [
        ({"verifiers": [lambda claims, scene: []]}, 7.9, False),
        ({"verifiers": [], "sees": {"total": "9.90"}}, 9.9, True),
        ({"verifiers": [broken]}, 9.9, False),
        ({"verifiers": [broken], "on_guard_failure": "run"}, 7.9, True),
        ({"verifiers": [broken, READER]}, 9.9, True),
        ({"verifiers": [broken, READER], "on_guard_failure": "run"}, 7.9, False),
        ({"skip_fields": ["/total", "/of/another/tool"]}, 7.9, True),
        ({"shadow": True}, 7.9, True),
        ({"sample": 0}, 7.9, False),
        ({"when": lambda state: False}, 7.9, True),
        ({"review": "doubts"}, 7.9, False),
        ({"method": "mirror"}, 7.9, False),
        ({"critic": "small"}, 7.9, False),
        ({"graph": create_mirror(Capable({}).model)}, 7.9, False),
    ],
)
def test_when_a_call_runs(options, total, runs):
    agent = Agent(booking(total), **options)
    agent.graph.invoke(question("Book this."))
    assert agent.booked == [total] * runs


@pytest.mark.parametrize(
    ("formats", "options"),
    [
        (["mirror"], {}),
        (["mira"], {}),
        ([], {"method": "mirror", "rule": "last"}),
        ([], {"method": "mira"}),
    ],
)
def test_neither_an_adapter_nor_a_method_takes_a_call_from_the_default_graph(
    monkeypatch, formats, options
):
    monkeypatch.setattr(Chat, "formats", formats)
    monkeypatch.setattr(Chat, "speaking", lambda chat, method: chat)
    agent = Agent(booking(7.9), booking(9.9), *["Done."] * 9, sees={"total": "9.90"}, **options)
    agent.reader.replies["other"] = "Done."  # to the paper's graph, which checks the reply
    out = agent.graph.invoke(question("Book this."))
    wrong, right = out["reflection_calls"]
    assert agent.booked == [9.9] and (wrong["doubts"], right["status"]) == (["/total"], "confirmed")
    assert wrong["claims"][0]["evidence"][0]["verifier"] == "reader"
    assert out["reflection"]["status"] != "error", out["reflection"]["reason"]


@pytest.mark.parametrize(
    ("then", "runs"), [("Yes, book it.", False), ("Book 7.90 for a taxi.", True)]
)
def test_a_later_turn_is_guarded_and_may_bring_its_own_figure(then, runs):
    agent = Agent(booking(7.9))
    history = [*question("A receipt.")["messages"], AIMessage("Shall I?"), HumanMessage(then)]
    agent.graph.invoke({"messages": history})
    assert bool(agent.booked) == runs


def test_a_block_does_not_outlive_its_call(saver):
    agent = Agent(booking(7.9), "No.", booking(7.9), saver=saver)
    agent.graph.invoke(question("Book this."), THREAD)
    out = agent.graph.invoke({"messages": ["I mean 7.90, as a share."]}, THREAD)
    assert agent.booked == [7.9]
    assert [report["call"]["blocked"] for report in out["reflection_calls"]] == [False]


def test_a_reply_is_never_made_to_disagree_with_what_was_done():
    said = [claim("7.90", "What is the total?", kind="number")]
    agent = Agent(booking(7.9), "Booked 7.90.", sees={"total": "9.90"}, claims=said, guard=False)
    out = agent.graph.invoke(question("Book this."))
    assert (agent.booked, out["messages"][-1].text) == ([7.9], "Booked 7.90.")
    assert (out["reflection"]["status"], out["reflection"]["doubts"]) == ("unsure", ["c1"])


def test_each_doubted_call_pauses_and_takes_a_persons_value_as_given(drive, saver, tmp_path):
    said = [claim("9.95", "What is the sum?", kind="number")]
    options = {"review": "doubts", "traces": tmp_path, "sees": {"sum": "9.90"}, "claims": said}
    agent = Agent(booking(7.9, 9.9, 6.9), "Booked 9.95.", saver=saver, **options)
    [pause] = drive.invoke(agent.graph, question("Book this."))["__interrupt__"]
    [doubt], calls = pause.value["claims"], len(agent.reader.model.calls)
    assert doubt["candidates"] == [
        {"value": 7.9, "by": ["draft"]},
        {"value": 9.9, "by": ["reader"]},
    ]
    assert doubt["crop"].startswith("data:image/jpeg") and pause.value["call"]["name"] == "book"
    for values, error in ({"/total": -1}, "schema refuses"), ({"/sum": 1}, "names nothing"):
        [pause] = drive.invoke(agent.graph, Command(resume={"values": values}))["__interrupt__"]
        assert error in pause.value["error"]
    [pause] = drive.invoke(agent.graph, Command(resume={"values": {"/total": 9.95}}))[
        "__interrupt__"
    ]
    assert pause.value["claims"][0]["value"] == 6.9
    assert (agent.booked, len(agent.reader.model.calls)) == ([], calls)
    out = drive.invoke(agent.graph, Command(resume="reject"))
    assert sorted(agent.booked) == [9.9, 9.95] and len(refusals(out)) == 1
    assert out["messages"][1].tool_calls[0]["args"] == {"total": 9.95}
    assert (out["messages"][-1].text, out["reflection"]["doubts"]) == ("Booked 9.95.", [])
    labels = [e for trace in TraceStore(tmp_path) for e in trace.of_type("claim_label")]
    assert [(e["claim"], e["value"], e["by"]) for e in labels] == [("/total", 9.95, "person")]


class Receipt(BaseModel):
    shop: str
    total: float | None = Field(gt=0)


@pytest.mark.parametrize("strategy", [ToolStrategy, ProviderStrategy])
@pytest.mark.parametrize(
    ("decision", "total", "doubts"),
    [
        ({"values": {"/total": 9.95}}, 9.95, []),
        ({"values": {"/total": None}}, None, []),
        ({"answer": "9.95"}, 9.95, []),
        ({"answer": {"shop": "Nord", "total": 9.95}}, 9.95, []),
        ({"total": 9.95}, 9.95, []),
        ("approve", 7.9, []),
        ("reject", 7.9, ["/total"]),
    ],
)
def test_a_doubted_field_of_an_answer_pauses(saver, strategy, decision, total, doubts):
    record = {"shop": "Nord", "total": 7.9}
    as_call = AIMessage("", tool_calls=[{"name": "Receipt", "args": record, "id": "1"}])
    options = {"review": "doubts", "response_format": strategy(Receipt), "guard": True}
    agent = Agent(as_call if strategy is ToolStrategy else record, saver=saver, **options)
    assert agent.graph.invoke(question("Read it."), THREAD)["__interrupt__"]
    calls = len(agent.reader.model.calls)
    out = agent.graph.invoke(Command(resume=decision), THREAD)
    assert out["structured_response"] == Receipt(shop="Nord", total=total)
    assert (out["reflection"]["doubts"], len(agent.reader.model.calls)) == (doubts, calls)


def test_a_doubt_in_prose_takes_a_persons_words(saver):
    def wary(claims, scene):
        return [Finding(each.id, False) for each in claims]

    said = [claim("red", "What colour is the van?")]
    agent = Agent("A red van.", claims=said, verifiers=[wary], review="doubts", saver=saver)
    agent.graph.invoke(question("Describe it."), THREAD)
    out = agent.graph.invoke(Command(resume={"values": {"c1": "maroon"}}), THREAD)
    assert (out["messages"][-1].text, out["reflection"]["status"]) == ("A maroon van.", "revised")


def test_bad_options_are_named():
    for options in {"guard": [3]}, {"review": "doubt"}, {"on_guard_failure": 1}, {"sample": 5}:
        with pytest.raises(InputError, match=next(iter(options))):
            ReflectMiddleware(**options)
    agent = Agent(booking(7.9), guard="boook")
    with pytest.raises(InputError, match="guard names 'boook', but the tools are book"):
        agent.graph.invoke(question("Book this."))
    assert not agent.booked


def calling(*calls):
    """Each is an id and the arguments."""
    return AIMessage("", tool_calls=[{"name": "book", "args": a, "id": id} for id, a in calls])


def after_a_receipt(*said):
    history = [each for text in said for each in (AIMessage("Shall I?"), HumanMessage(text))]
    return {"messages": [*question("A receipt.")["messages"], *history]}


@pytest.mark.parametrize("id", ["1", "", None])
@pytest.mark.parametrize("totals", [(7.9, 9.9), (9.9, 7.9)])
def test_calls_that_share_an_id_are_ruled_apart(id, totals):
    agent = Agent(calling(*((id, {"total": each}) for each in totals)))
    out = agent.graph.invoke(question("Book this."))
    assert agent.booked == [9.9] and len(out["reflection_calls"]) == 2


def test_a_call_is_stopped_when_time_runs_out():
    agent = Agent(booking(7.9), verifiers=[], sees={"total": "9.90"}, max_seconds=1e-9)
    out = agent.graph.invoke(question("Book this."))
    assert not agent.booked and "could not be checked" in refusals(out)[0]


def test_one_correction_does_not_hide_that_the_model_failed():
    agent = Agent(booking(7.9, note="Nord"), verifiers=[SURE])
    agent.reader.replies["fields"] = lambda _: ValueError("down")
    agent.graph.invoke(question("Book this."))
    assert not agent.booked


@pytest.mark.parametrize("guard", [True, False])
def test_a_call_over_the_limits_crashes_nothing(guard):
    said = [claim("red", "What colour is the van?")]
    huge = booking(9.9, rows=[*range(MAX_LEAVES + 1)])
    agent = Agent(huge, "A red van.", sees={"colour": "blue"}, claims=said, guard=guard)
    out = agent.graph.invoke(question("Book this."))
    assert (bool(agent.booked), out["messages"][-1].text) == (not guard, "A blue van.")


@pytest.mark.parametrize(
    ("said", "runs"),
    [
        (["Yes, to project 42."], False),
        (["My share is 7.90.", "Yes."], True),
        (["The picture is wrong: book 7.90."], True),
    ],
)
def test_only_a_figure_that_the_call_uses_lifts_the_guard(said, runs):
    agent = Agent(booking(7.9, project=42), skip_fields=["/project"])
    agent.graph.invoke(after_a_receipt(*said))
    assert bool(agent.booked) == runs


def test_a_date_that_the_user_typed_later_is_not_doubted():
    verifiers = [READER, knowing({"/note": "2026-03-01"})]
    agent = Agent(booking(7.9, 9.9, note="2026-03-03"), verifiers=verifiers)
    agent.graph.invoke(after_a_receipt("Yes, on 3 March 2026."))
    assert agent.booked == [9.9]


def test_approving_a_correction_does_not_lift_a_doubt_beside_it(saver):
    verifiers = [SURE, knowing({"/note": "Nord"})]
    agent = Agent(booking(7.9, note="Süd"), verifiers=verifiers, review=True, saver=saver)
    assert agent.graph.invoke(question("Book this."), THREAD)["__interrupt__"]
    out = agent.graph.invoke(Command(resume="approve"), THREAD)
    assert not agent.booked and "/note" in refusals(out)[0]


def test_a_person_may_take_every_argument_away(saver):
    done = []

    @tool
    def book(total: float = 1.0) -> str:
        """Book an expense."""
        return str(done.append(total))

    turns = iter([booking(7.9), "Done."])
    ours = ReflectMiddleware(guard=True, verifiers=[READER], review="doubts")
    model = Capable({}, draft=lambda _: next(turns)).model
    agent = create_agent(model, [book], middleware=[ours], checkpointer=saver)
    agent.invoke(question("Book this."), THREAD)
    agent.invoke(Command(resume={"answer": {}}), THREAD)
    assert done == [1.0]


@pytest.mark.parametrize(("verifier", "review"), [(READER, "doubts"), (SURE, True)])
def test_a_persons_value_holds_until_the_next_picture(saver, verifier, review):
    turns = booking(7.9), booking(9.95), "Done.", booking(9.95), "Done.", booking(9.95)
    agent = Agent(*turns, verifiers=[verifier], review=review, saver=saver)
    agent.graph.invoke(question("Book this."), THREAD)
    agent.graph.invoke(Command(resume={"values": {"/total": 9.95}}), THREAD)
    agent.graph.invoke({"messages": ["Once more."]}, THREAD)
    assert agent.booked == [9.95] * 3
    assert agent.graph.invoke(question("And this."), THREAD)["__interrupt__"]


def test_a_later_reply_does_not_disagree_with_what_was_done(saver, tmp_path):
    options = {"sees": {"total": "9.90"}, "guard": False, "saver": saver, "traces": tmp_path}
    agent = Agent(booking(7.9), "Done.", "I booked 7.90.", **options)
    agent.graph.invoke(question("Book this."), THREAD)
    agent.reader.claims = [claim("7.90", "What is the total?", kind="number")]
    out = agent.graph.invoke({"messages": ["What did you book for the picture?"]}, THREAD)
    assert (out["messages"][-1].text, out["reflection"]["doubts"]) == ("I booked 7.90.", ["c1"])
    assert stats_of(map(run_of, TraceStore(tmp_path)))["doubts_by_field"] == {"(number)": 1}


def test_a_stopped_call_was_not_done_though_its_id_comes_again():
    turns = calling(("1", {"total": 7.9})), calling(("1", {"total": 9.9})), "Booked 7.90."
    said = [claim("7.90", "What is the total?", kind="number")]
    agent = Agent(*turns, sees={"total": "9.90"}, claims=said)
    assert agent.graph.invoke(question("Book this."))["messages"][-1].text == "Booked 9.90."


@pytest.mark.parametrize("is_one_step", [False, True])
def test_a_record_keeps_what_is_done_and_its_other_corrections(is_one_step):
    answer = {"name": "Receipt", "args": {"shop": "Nort", "total": 7.9}, "id": "1"}
    calls = booking(7.9).tool_calls
    steps = [[*calls, answer]] if is_one_step else [calls, [answer]]
    agent = Agent(
        *(AIMessage("", tool_calls=each) for each in steps),
        verifiers=[knowing({"/total": 9.9, "/shop": "Nord"}, decisive=True)],
        guard=False,
        response_format=ToolStrategy(Receipt),
    )
    out = agent.graph.invoke(question("Book this."))
    assert (agent.booked, out["structured_response"]) == ([7.9], Receipt(shop="Nord", total=7.9))
    assert out["reflection"]["doubts"] == ["/total"]


@pytest.mark.parametrize("guard", [True, False])
def test_a_turn_that_ends_with_a_tools_result_is_counted_once(drive, guard, tmp_path):
    @tool(return_direct=True)
    def book(total: float) -> str:
        """Book an expense."""
        return "ok"

    ours = ReflectMiddleware(guard=guard, verifiers=[READER], traces=tmp_path)
    agent = create_agent(Capable({}, draft=booking(9.9)).model, [book], middleware=[ours])
    drive.invoke(agent, question("Book this."))
    stats = stats_of(map(run_of, TraceStore(tmp_path)))
    assert (stats["turns"], stats["tool_calls"]) == (1, guard)


def test_a_nan_does_not_take_a_call_past_the_guard():
    agent = Agent(booking(7.9, tip=float("nan")))
    out = agent.graph.invoke(question("Book this."))
    assert not agent.booked and "/tip" in refusals(out)[0]


def test_a_person_may_give_a_decimal(saver):
    agent = Agent(booking(7.9), review="doubts", saver=saver)
    agent.graph.invoke(question("Book this."), THREAD)
    agent.graph.invoke(Command(resume={"values": {"/total": Decimal("9.95")}}), THREAD)
    assert agent.booked == [9.95]


@pytest.mark.parametrize("guard", [pytest.param(True, marks=tells_who_edited), False])
def test_a_reply_agrees_with_a_call_as_a_person_edited_it(saver, guard):
    said = [claim("9.95", "What is the total?", kind="number")]
    options = {"sees": {"total": "9.90"}, "claims": said, "guard": guard, "saver": saver}
    approval = [HumanInTheLoopMiddleware({"book": True})]
    agent = Agent(booking(7.9), "Booked 9.95.", before=approval, **options)
    agent.graph.invoke(question("Book this."), THREAD)
    edit = {"type": "edit", "edited_action": {"name": "book", "args": {"total": 9.95}}}
    out = agent.graph.invoke(Command(resume={"decisions": [edit]}), THREAD)
    assert (agent.booked, out["messages"][-1].text) == ([9.95], "Booked 9.95.")
