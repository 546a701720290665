"""Claims on lists and items: the rule, the report, reviews and guarded calls."""

import json

import pytest
from langchain.agents import create_agent
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import BaseModel, Field

from benchmarks.capable import Capable, entries_in
from langgraph_reflect import ReflectMiddleware, TraceStore, check, create_reflect
from langgraph_reflect.report.rows import NO_ITEM, missing_rows
from langgraph_reflect.testing import ScriptedModel
from langgraph_reflect.traces.stats import run_of, stats_of
from langgraph_reflect.verifiers import Finding, Text
from tests.support.agents import THREAD, call, question
from tests.support.fakes import knowing, scene
from tests.support.pages import pdf
from tests.support.paths import STORED

ROWS = [{"name": name, "price": n + 0.5} for n, name in enumerate(("Tea", "Jam", "Oats", "Rice"))]
TEA, JAM, OATS, RICE = ROWS
CAKE = {"name": "Cake", "price": 7.5}
TABLE = ["Item\tPrice", *(f"{row['name']}\t{row['price']:.2f}" for row in ROWS)]


def table(name="table", rows=ROWS, **more):
    """A verifier that knows the printed rows of `/rows`, each 20 pixels under the last."""

    def box(row):
        return 10, 20 * rows.index(row), 200, 20 * rows.index(row) + 15

    def verify(claims, scene):
        given, items = {claim.id for claim in claims}, scene.record["rows"]
        by_name = {row["name"]: row for row in rows}
        named = {item["name"] for item in items}
        against = [
            Finding("/rows", False, row, region=box(row), note=NO_ITEM, **more)
            for row in rows
            if row["name"] not in named
        ]
        for n, item in enumerate(items):
            if not (row := by_name.get(item["name"])):
                against += (Finding(at, False, **more) for at in ("/rows", f"/rows/{n}"))
            for key in (key for key in row or () if f"/rows/{n}/{key}" in given):
                yield Finding(f"/rows/{n}/{key}", item[key] == row[key], row[key], region=box(row))
        yield from against or [Finding("/rows", True, **more)]

    verify.__name__, verify.checks_lists = name, True
    return verify


def checked(rows, *verifiers, **options):
    report = check(scene(), {"rows": rows}, verifiers=verifiers, **options)
    assert not report["failures"], report["reason"]
    return {claim["id"]: claim for claim in report["claims"]}, report


@pytest.mark.parametrize(
    ("draft", "skipped", "lists"),
    [
        ([[1, 2], []], [], {"": 2, "/0": 2, "/1": 0}),
        ({"rows": [{"tags": ["a"], "n": 1}]}, [], {"/rows": 1, "/rows/0/tags": 1}),
        ({"rows": [{"tags": ["a"], "n": 1}]}, ["/rows/*/tags"], {"/rows": 1}),
        ({"rows": [], "n": 1}, ["/rows/*/note"], {"/rows": 0}),
        ({"rows": [], "tags": ["a"], "n": 1}, ["/rows/*", "/tags/*"], {}),
    ],
)
def test_each_list_that_is_not_skipped_is_a_claim(draft, skipped, lists):
    claims = check(scene(), draft, verifiers=[knowing({})], skip_fields=skipped)["claims"]
    assert {c["at"]: c["value"] for c in claims if c["kind"] == "list"} == lists


def test_a_verifier_that_knows_nothing_of_lists_gets_none_and_confirms_none():
    truth = {f"/rows/{n}/{key}": row[key] for n, row in enumerate(ROWS) for key in row}

    def compares(claims, scene):
        return [Finding(claim.id, claim.value == truth[claim.id]) for claim in claims]

    _, report = checked(ROWS, compares)
    assert (report["status"], report["doubts"]) == ("unsure", [])
    assert "no row is missing from /rows" in report["reason"]
    assert checked(ROWS, compares, table())[1]["status"] == "confirmed"


@pytest.mark.parametrize("pointer", ["/rows/4", "/rows/01", "/rows/-1", "/rows/0/name/0", "0"])
def test_a_finding_on_an_item_that_is_not_there_fails_its_verifier(pointer):
    def verify(claims, scene):
        yield Finding(pointer, False)

    verify.checks_lists = True
    [failure] = check(scene(), {"rows": ROWS}, verifiers=[verify])["failures"]
    assert "no claim with the id" in failure["reason"]


def test_many_missing_rows_are_one_doubt_with_each_box_and_proposal():
    rows = [{"name": f"Item {n}", "price": n} for n in range(150)]
    claims, report = checked(rows[:1], table(rows=rows))
    assert (report["doubts"], report["record"]) == (["/rows"], {"rows": rows[:1]})
    assert [row.item for row in missing_rows(claims["/rows"]["evidence"])] == rows[1:]
    assert len(claims["/rows"]["regions"]) == 149


def test_the_model_is_asked_nothing_about_lists_or_a_surplus_item():
    reader = Capable({"price": "1.50"})
    claims, report = checked([TEA, CAKE, JAM | {"price": 9}], table(), model=reader.model)
    assert claims["/rows/1"].items() >= {"kind": "item", "value": CAKE}.items()
    assert report["doubts"] == ["/rows", "/rows/1"]
    assert [len(entries_in(messages)) for messages in reader.model.calls] == [1]
    assert checked(ROWS[1:], table(), model=reader.model)[1]["usage"]["model_calls"] == 0


@pytest.mark.parametrize("verifiers", [[table(decisive=True)], [table(), table("other")]])
@pytest.mark.parametrize(
    ("draft", "delivered"),
    [
        ([TEA, RICE], ROWS),
        ([JAM, OATS], ROWS),
        ([], ROWS),
        ([RICE, TEA], ROWS[::-1]),
        ([JAM, RICE, TEA], [JAM, RICE, TEA, OATS]),
        ([TEA, CAKE, OATS, RICE], ROWS),
    ],
)
def test_rows_enter_in_printed_order_and_leave_under_the_rule(verifiers, draft, delivered):
    claims, report = checked(draft, *verifiers)
    assert (report["record"]["rows"], report["doubts"]) == (delivered, [])
    assert (report["status"], claims["/rows"]["correction"]) == ("revised", 4)
    assert all(delivered[row["index"]] == row["value"] for row in claims["/rows"]["added"])


def test_a_row_that_two_verifiers_read_differently_stays_a_doubt():
    other = table("other", [TEA, JAM | {"price": 9}, OATS, RICE])
    _, report = checked([TEA, RICE], table(), other)
    assert (report["record"]["rows"], report["doubts"]) == ([TEA, OATS, RICE], ["/rows"])


class Line(BaseModel):
    name: str
    price: float = Field(lt=3)


class Bill(BaseModel):
    rows: list[Line]


def test_a_row_that_the_schema_refuses_stays_a_doubt():
    _, report = checked([TEA, OATS], table(decisive=True), schema=Bill)
    assert (report["record"]["rows"], report["doubts"]) == ([TEA, JAM, OATS], ["/rows"])


def test_a_verifier_gets_the_schema_and_no_checkpoint_does():
    described = []

    def verify(claims, scene):
        described.append(scene.schema.nodes_at("/rows/0/price")[0]["exclusiveMaximum"])

    graph = create_reflect(None, verifiers=[verify]).compile(checkpointer=InMemorySaver())
    graph.invoke({**question(), "draft": Bill(rows=[TEA])}, THREAD)
    assert described == [3]


def test_the_text_around_a_corrected_list_and_its_indentation_stay():
    def reply(rows):
        return f"Here:\n```json\n{json.dumps({'rows': rows}, indent=4)}\n```"

    assert check(scene(), reply(ROWS[1:]), verifiers=[table(decisive=True)])["answer"] == reply(
        ROWS
    )


def test_leaving_rows_out_never_raises_the_confidence():
    def confidence(rows):
        return check(pdf(TABLE), {"rows": rows}, verifiers=["text"])["confidence"]

    wrong = [TEA, JAM | {"price": 1.8}, OATS, RICE]
    assert confidence(ROWS) > 0.8 > confidence(wrong) > confidence([TEA, OATS, RICE]) == 0
    assert not confidence([])


def test_ocr_alone_corrects_a_date_only_outside_lists():
    class Misreading(Text):
        def verify(self, claims, scene):
            return [Finding(c.id, False, "2024-03-02", 0.99) for c in claims if c.kind == "date"]

    draft = {"day": "2024-03-01", "rows": [{"day": "2024-03-01"}]}
    report = check(scene(), draft, verifiers=[Misreading()])
    assert (report["record"], report["doubts"]) == (draft | {"day": "2024-03-02"}, ["/rows/0/day"])


def test_a_list_of_plain_values_in_an_item_is_supported_with_its_values():
    page = pdf(["Item\tSizes", "Shirt\t38", "Coat\t44", "Belt\t90"])
    sizes = {"Shirt": [38], "Coat": [44], "Belt": [77]}
    draft = [{"item": name, "sizes": listed} for name, listed in sizes.items()]
    claims = check(page, draft, verifiers=["text"])["claims"]
    verdicts = [claim["verdict"] for claim in claims if claim["id"].endswith("sizes")]
    assert verdicts == ["supported", "supported", "unsure"]


@tool
def book(rows: list[dict]) -> str:
    """Book the lines of a bill."""
    return f"booked {len(rows)}"


def started(*turns, verifiers=None, asked="Read it.", **options):
    ours = ReflectMiddleware(verifiers=verifiers or [table()], max_rounds=0, **options)
    replies = iter([*turns, "Done."])
    model = Capable({}, draft=lambda _: next(replies)).model
    agent = create_agent(model, [book], middleware=[ours], checkpointer=InMemorySaver())
    return agent, agent.invoke(question(asked), THREAD)


@pytest.mark.parametrize(
    ("decision", "delivered", "status"),
    [
        ("approve", [TEA, CAKE, RICE], "unsure"),
        ({"values": {"/rows/-": JAM, "/rows/1": None}}, [TEA, RICE, JAM], "revised"),
        ({"answer": {"rows": ROWS}}, ROWS, "revised"),
    ],
)
def test_a_review_shows_the_missing_rows_and_adds_only_what_it_is_given(
    decision, delivered, status
):
    agent, out = started({"rows": [TEA, CAKE, RICE]}, review="doubts")
    [rows, item] = out["__interrupt__"][0].value["claims"]
    assert [(row["item"], row["added"]) for row in rows["missing_rows"]] == [
        (JAM, False),
        (OATS, False),
    ]
    assert all(row["crop"] for row in rows["missing_rows"]) and item["value"] == CAKE
    report = agent.invoke(Command(resume=decision), THREAD)["reflection"]
    assert (report["record"]["rows"], report["status"], report["doubts"]) == (delivered, status, [])


def test_a_number_is_no_answer_for_a_list():
    agent, _ = started({"rows": ROWS[1:]}, review="doubts")
    for decision in {"answer": 4}, {"values": {"/rows": 4}}:
        assert agent.invoke(Command(resume=decision), THREAD)["__interrupt__"][0].value["error"]


def test_after_rows_have_moved_a_review_names_the_place_in_the_answer():
    decision = {"values": {"/rows/3/price": 3.5}}
    draft = {"rows": [OATS, RICE | {"price": 9}]}
    agent, out = started(draft, verifiers=[table(decisive=True)], review="doubts")
    assert out["__interrupt__"][0].value["doubts"] == ["/rows/3/price"]
    report = agent.invoke(Command(resume=decision), THREAD)["reflection"]
    assert (report["record"]["rows"], report["doubts"]) == (ROWS, [])


def test_rejecting_a_revision_takes_its_rows_back():
    agent, out = started({"rows": [CAKE, *ROWS[1:]]}, verifiers=[table(decisive=True)], review=True)
    [rows] = out["__interrupt__"][0].value["claims"]
    assert (rows["removed_items"], rows["missing_rows"][0]["added"]) == ([CAKE], True)
    report = agent.invoke(Command(resume="reject"), THREAD)["reflection"]
    assert (report["record"]["rows"][0], report["doubts"]) == (CAKE, ["/rows", "/rows/0"])


def results_in(out):
    return [message.text for message in out["messages"] if message.type == "tool"]


def test_a_guarded_list_needs_only_nothing_against_it():
    values = knowing({"/rows/0/name": "Tea", "/rows/0/price": 0.5})
    _, out = started(call("book", rows=[TEA]), verifiers=[values], guard=True)
    assert (results_in(out), out["reflection_calls"][0]["status"]) == (["booked 1"], "confirmed")


@pytest.mark.parametrize("verifiers", [[table()], [table(), table("other")]])
def test_a_call_that_lacks_a_row_is_held_whatever_number_the_user_typed(verifiers):
    asked = "Book it. rows: 3"
    _, out = started(call("book", rows=ROWS[1:]), verifiers=verifiers, guard=True, asked=asked)
    [refusal] = results_in(out)
    assert f'"missing_rows": [{json.dumps(TEA)}]' in refusal


def test_a_calls_own_words_in_a_list_need_not_be_printed():
    @tool
    def file(rows: list[dict], tags: list[str]) -> str:
        """File a bill."""
        return "filed"

    model = ScriptedModel([call("file", rows=ROWS, tags=["groceries", "office"]), "Done."])
    ours = ReflectMiddleware(guard=True, verifiers=["text"], max_rounds=0)
    out = create_agent(model, [file], middleware=[ours]).invoke(question("File it.", pdf(TABLE)))
    assert results_in(out) == ["filed"]


def test_an_approved_list_is_not_doubted_again_but_another_as_long_is():
    calls = [call("book", rows=rows) for rows in (ROWS[1:], ROWS[1:], ROWS[:3])]
    agent, _ = started(*calls, guard=True, review="doubts")
    out = agent.invoke(Command(resume="approve"), THREAD)
    assert results_in(out) == ["booked 3"] * 2
    assert out["__interrupt__"][0].value["claims"][0]["missing_rows"][0]["item"] == RICE


def test_traces_count_doubts_on_rows_and_redact_their_items(tmp_path):
    store = TraceStore(tmp_path, redact=True)
    checked([TEA, CAKE], table(), traces=store)
    checked([TEA, CAKE], table(decisive=True), traces=store)
    assert stats_of(map(run_of, store))["doubts_by_field"] == {"/rows": 1, "/rows/*": 1}
    written = "".join(path.read_text() for path in tmp_path.glob("runs/*"))
    assert not any(word in written for word in ("Cake", "Jam", "7.5,", "Rice"))


def test_a_stored_report_of_version_3_opens():
    [trace] = TraceStore(STORED / "traces-report-3")
    rows, item = (c for c in trace.report["claims"] if c["kind"] in ("list", "item"))
    assert (trace.report["record"]["rows"], trace.report["doubts"]) == (
        [TEA, OATS, RICE],
        ["/rows"],
    )
    assert (rows["added"], item["correction"]) == ([{"index": 1, "value": OATS}], "")
    assert [row.item["name"] for row in missing_rows(rows["evidence"])] == ["Jam", "Oats", "Jam"]
