"""The default graph with a capable model."""

import json
from datetime import date
from typing import Annotated

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langgraph.types import Command
from pydantic import AfterValidator, BaseModel, Field, SecretStr

from benchmarks.capable import Capable, claim
from langgraph_reflect import (
    ReflectMiddleware,
    TraceStore,
    check,
    create_reflect,
    reflect_node,
    reflect_tool,
)
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.testing import ScriptedModel
from tests.support.agents import THREAD, call, question
from tests.support.fakes import FixedGrounder, doubt, knowing, pictures_in, scene

VAN = "A red van stands by two trees.  A man waves.\n"
VAN_CLAIMS = [
    claim("red", "What colour is the van?"),
    claim("two", "How many trees are there?", "2", "count", thing="trees"),
    claim("A man", "Is there a man?", "yes", "presence", thing="man"),
]
TRUE = {"colour": "red", "trees": "2", "man": "yes"}
RECEIPT = {"company": "Kiosk Nord", "total": 7.9, "date": "2017-02-07"}
PRINTED = {"company": "KIOSK NORD", "total": "9,90 €", "date": "08/02/17"}


def describe(capable, draft=VAN, **options):
    return check(scene(), draft, question="Describe it.", model=capable.model, **options)


class TestBareDenial:
    def deny(self, model, draft="No.", asked="Is there a dog in the image?"):
        return check(scene(), draft, question=asked, model=model, drafted_by="scripted")

    @pytest.mark.parametrize(
        "draft", ["No.", "No, there is no dog in the image.", "No, I don't see a dog."]
    )
    def test_it_is_searched_for_with_no_plan(self, draft):
        capable = Capable({"dog": "no"})
        assert self.deny(capable.model, draft)["status"] == "confirmed"
        assert capable.purposes == ["read"] and len(pictures_in(capable.requests("read")[0])) == 4

    @pytest.mark.parametrize(
        ("asked", "draft"),
        [
            ("Is there a dog?", "No, it is a cat."),
            ("Is there a dog?", "Yes."),
            ("Is there a logo on the cup?", "No."),
            ("Is the door open?", "No."),
        ],
    )
    def test_anything_more_is_planned(self, asked, draft):
        self.deny((capable := Capable({})).model, draft, asked)
        assert capable.purposes[0] == "plan"

    def test_a_wrong_one_is_turned_round(self):
        report = self.deny((capable := Capable({"dog": "yes"})).model)
        assert (report["answer"], capable.purposes) == ("Yes.", ["read", "read", "judge"])

    @pytest.mark.parametrize("script", [[doubt("dog"), *["no"] * 9], ["no"] * 9])
    def test_a_first_reading_in_any_other_form_shows_a_small_model(self, script):
        unplanned, planned = (
            self.deny(ScriptedModel(script), draft) for draft in ("No.", "No, not at all.")
        )
        assert unplanned["steps"][0]["critic"] == "small"
        for key in ("status", "method", "reason", "rounds"):
            assert unplanned[key] == planned[key]


class TestProse:
    def test_eight_right_claims_cost_two_calls_and_are_read_without_the_draft(self):
        names = "Ada Bo Cy Di Ed Flo Gus Hal".split()
        claims = [claim(name, f"What is on badge {n}?") for n, name in enumerate(names)]
        capable = Capable({f"badge {n}": name.upper() for n, name in enumerate(names)}, claims)
        report = describe(capable, draft := f"The badges say {', '.join(names)}.")
        assert (report["status"], report["answer"], report["doubts"]) == ("confirmed", draft, [])
        assert capable.purposes == ["plan", "read"]
        [read] = capable.requests("read")
        assert not any(name in message.text for name in names for message in read)
        assert [max(crop.size) >= 300 for crop in pictures_in(read)] == [True] * 8
        assert [draft[slice(*each["at"])] for each in report["claims"]] == names
        assert report["claims"][1]["regions"][0]["box"] == [36, 90, 68, 114]

    def test_two_wrong_claims_are_both_fixed_and_nothing_else_moves(self):
        capable = Capable({**TRUE, "colour": "Orange", "trees": "3"}, VAN_CLAIMS)
        report = describe(capable)
        assert report["answer"] == "An orange van stands by three trees.  A man waves.\n"
        assert capable.purposes == ["plan", "read", "read", "judge"]
        assert [each["correction"] for each in report["claims"]] == ["Orange", 3, None]
        first, second = (pictures_in(each)[0].tobytes() for each in capable.requests("read"))
        assert first != second

    @pytest.mark.parametrize(
        ("reworded", "delivered"),
        [
            ("A red van stands by one tree.", "A red van stands by one tree."),
            ("A blue bus is parked near one oak.", "A red van stands by one tree."),
            ("A red van stands by two trees.", "A red van stands by one tree."),
            ("A red van stands by 7 trees.", "A red van stands by one tree."),
        ],
    )
    def test_a_rewording_is_taken_only_if_it_makes_that_change_alone(self, reworded, delivered):
        rewords = {"A red van stands by two trees.": reworded}
        capable = Capable({**TRUE, "trees": "1"}, VAN_CLAIMS, rewords=rewords)
        assert describe(capable)["answer"] == f"{delivered}  A man waves.\n"
        assert len(capable.purposes) == 5

    def test_another_language_is_read_and_reworded(self):
        draft = "Ein roter Wagen steht hier. Zwei Hunde bellen."
        claims = [
            claim("roter", "Welche Farbe?", "rot"),
            claim("Zwei", "Wie viele?", "Zwei", "count"),
        ]
        rewords = {"Ein roter Wagen steht hier.": "Ein blauer Wagen steht hier."}
        report = describe(Capable({"Farbe": "blau", "viele": "2"}, claims, rewords=rewords), draft)
        assert report["answer"] == "Ein blauer Wagen steht hier. Zwei Hunde bellen."
        assert report["claims"][1]["verdict"] == "supported"

    def test_a_thing_that_is_not_there_is_cut(self):
        report = describe(Capable({**TRUE, "man": "no"}, VAN_CLAIMS))
        assert report["answer"] == "A red van stands by two trees.\n"
        assert (report["claims"][2]["correction"], report["doubts"]) == ("", [])

    @pytest.mark.parametrize(
        ("readings", "verdict", "status", "doubts"),
        [
            (("blue", "green"), "reading", "unsure", ["c1"]),
            (("blue", "blue"), "claim", "unsure", ["c1"]),
            (("blue", "red"), "reading", "unsure", ["c1"]),
            (("blue", "red"), "claim", "unsure", ["c1"]),
            (("crimson", "crimson"), "same", "confirmed", []),
            ((None,), "reading", "unsure", []),
        ],
    )
    def test_the_draft_stands_unless_two_readings_agree_and_the_judge_lets_them(
        self, readings, verdict, status, doubts
    ):
        report = describe(Capable({**TRUE, "colour": readings}, VAN_CLAIMS, verdict=verdict))
        assert (report["answer"], report["status"], report["doubts"]) == (VAN, status, doubts)

    def test_a_judge_who_is_unsure_vetoes_nothing(self):
        report = describe(Capable({**TRUE, "colour": "blue"}, VAN_CLAIMS, verdict="unsure"))
        assert (report["answer"], report["doubts"]) == (VAN.replace("red", "blue"), [])

    def test_a_judge_who_is_not_heard_lets_nothing_through(self):
        report = describe(Capable({**TRUE, "colour": "blue"}, VAN_CLAIMS, judge={"verdicts": []}))
        assert (report["answer"], report["doubts"]) == (VAN, ["c1"])

    def test_one_count_for_and_one_against_is_a_doubt_without_a_judge(self):
        capable = Capable({**TRUE, "trees": ("3", "2")}, VAN_CLAIMS)
        assert describe(capable)["doubts"] == ["c2"]
        assert capable.purposes == ["plan", "read", "read"]

    @pytest.mark.parametrize(("room", "answer"), [("kitchen", "A kitchen."), ("bar", "A bar.")])
    def test_a_claim_about_the_whole_picture_needs_no_crop(self, room, answer):
        everything = claim("kitchen", "What room is it?", box=[0, 0, 1000, 1000])
        report = describe(
            Capable({"room": room}, [everything]), "A kitchen.", drafted_by="scripted"
        )
        assert (report["answer"], report["status"] in ("confirmed", "revised")) == (answer, True)

    def test_a_question_that_gives_its_answer_away_is_masked(self):
        capable = Capable({}, [claim("red", "What colour is the red van?")])
        describe(capable)
        assert "red" not in capable.requests("read")[0][-1].text.split()

    def test_a_repeated_word_changes_only_where_it_was_wrong(self):
        claims = [claim("red", "What colour is the bike?", statement="The bike is red.")]
        report = describe(Capable({"bike": "blue"}, claims), "A red van and a red bike.")
        assert report["answer"] == "A red van and a blue bike."

    @pytest.mark.parametrize("gap", ["\n", ", ", " "])
    def test_and_a_repeated_amount_only_beside_its_label(self, gap):
        claims = [claim("$9.90", "How much cash?", kind="number", statement="The cash is $9.90")]
        report = describe(Capable({"cash": "10.90"}, claims), f"Total: $9.90{gap}Cash: $9.90")
        assert report["answer"] == f"Total: $9.90{gap}Cash: $10.90"

    @pytest.mark.parametrize(
        ("draft", "quote", "kind", "read", "answer"),
        [
            ("There are twenty-one cars.", "twenty-one", "count", "23", "There are 23 cars."),
            ("There are 1,200 seats.", "1,200", "count", "1,300", "There are 1,300 seats."),
            ("A red van stands.", "red", "text", "Blue.", "A blue van stands."),
            ("A red van stands.", "red", "text", "The van is blue.", "A red van stands."),
            ("A red van stands.", "red", "text", "Not visible", "A red van stands."),
        ],
    )
    def test_a_reading_goes_in_only_where_it_fits(self, draft, quote, kind, read, answer):
        assert (
            describe(Capable({"What": read}, [claim(quote, "What?", kind=kind)]), draft)["answer"]
            == answer
        )

    @pytest.mark.parametrize(
        "reworded",
        [
            "A pig lies on a green sofa for $2 or $20.",
            "A dog lies on a grey sofa for $2 or $20.",
            "A dog lies on a green sofa for $20 or $2.",
        ],
    )
    def test_a_cut_is_no_licence_to_change_what_holds(self, reworded):
        draft = "A dog and a cat lie on a green sofa for $2 or $20."
        claims = [claim(word, f"Is there a {word}?", "yes", "presence") for word in ("dog", "cat")]
        capable = Capable({"dog": "yes", "cat": "no"}, claims, rewords={draft: reworded})
        assert describe(capable, draft)["answer"] == "A dog lies on a green sofa for $2 or $20."

    def test_a_turned_answer_does_not_take_a_claim_that_holds_with_it(self):
        claims = [
            claim("Yes", "Is there a dog?", "yes", "presence"),
            claim("$5", "Total?", kind="number"),
        ]
        report = describe(
            Capable({"dog": "no", "Total": "5"}, claims), draft := "Yes, and the total is $5."
        )
        assert (report["answer"], report["doubts"]) == (draft, ["c1"])

    def test_what_the_plan_passes_over_is_not_confirmed(self):
        assert describe(Capable(TRUE, VAN_CLAIMS[:1]))["status"] == "unsure"
        draft = 'There are 9 dogs.\n```json\n{"a": 1}\n```'
        assert check(scene(), draft, verifiers=[knowing({"/a": 1})])["status"] == "unsure"

    def test_a_claim_that_cannot_be_found_in_the_draft_is_only_doubted(self):
        report = describe(Capable({"colour": "blue"}, [claim("scarlet", "What colour?")]))
        assert (report["answer"], report["doubts"]) == (VAN, ["c1"])

    @pytest.mark.parametrize(
        ("draft", "quote", "rewords", "answer"),
        [
            ("No.", "No", {}, "Yes."),
            ("No, I see none. It is dark.", "No", {}, "Yes. It is dark."),
            (
                "No, there is no dog.",
                "no dog",
                {"No, there is no dog.": "Yes, there is a dog."},
                "Yes, there is a dog.",
            ),
            (
                "No, there is no dog.",
                "no dog",
                {"No, there is no dog.": "No, there is a dog."},
                "Yes.",
            ),
        ],
    )
    def test_a_no_becomes_a_yes(self, draft, quote, rewords, answer):
        claims = [claim(quote, "Is there a dog?", "no", "presence", thing="dog", box=None)]
        model = Capable({"dog": "yes"}, claims, rewords=rewords).model
        report = check(
            scene(), draft, question="Is there a dog?", model=model, drafted_by="scripted"
        )
        assert report["answer"] == answer

    def test_a_detector_and_one_crop_are_two_families(self):
        capable = Capable({**TRUE, "man": "no"}, VAN_CLAIMS[2:], reword="")
        report = describe(capable, grounder=FixedGrounder())
        assert report["answer"] == "A red van stands by two trees.\n"
        assert capable.purposes == ["plan", "read", "reword"]

    def test_a_contexts_claims_are_checked_in_the_same_calls(self):
        told = claim("green", "What colour is the sign?", sentence=1)
        capable = Capable({"sign": "white", **TRUE}, [told, *VAN_CLAIMS])
        report = describe(capable, context="The sign by the van is green.")
        first = report["claims"][0]
        assert (first["origin"], first["text"], first["verdict"]) == (
            "context",
            "The sign by the van is green.",
            "rejected",
        )
        assert (report["status"], report["doubts"], report["method"]) == (
            "confirmed",
            [],
            ["mira", "mirror"],
        )

    def test_a_plan_that_is_cut_off_keeps_its_whole_claims(self):
        plan = json.dumps({"claims": [{**VAN_CLAIMS[0], "box": [1, 2, 90, 80]}, VAN_CLAIMS[1]]})
        assert describe(Capable(TRUE, plan=plan[:-70]))["claims"][0]["verdict"] == "supported"


class Receipt(BaseModel):
    company: str
    total: float = Field(description="What was paid", le=100)
    date: str


class TestRecords:
    def test_every_wrong_field_is_corrected_in_its_own_form(self):
        capable = Capable(PRINTED)
        report = check(scene(), RECEIPT, question="What did I spend here?", model=capable.model)
        assert report["record"] == {**RECEIPT, "total": 9.9, "date": "2017-02-08"}
        assert json.loads(report["answer"]) == report["record"]
        assert capable.purposes == ["fields", "locate", "read", "judge"]

    def test_json_text_keeps_every_other_byte(self):
        draft = 'Here:\n```json\n{\n  "tax": 0.50,\n  "total":7.90, "a\\"b": [1, "x: y"]\n}\n```'
        report = check(scene(), draft, model=Capable(PRINTED).model)
        assert report["answer"] == draft.replace("7.90", "9.9")

    def test_fields_that_verifiers_settle_cost_no_call(self):
        capable, known = Capable(PRINTED), {f"/{key}": value for key, value in RECEIPT.items()}
        assert (
            check(scene(), RECEIPT, model=capable.model, verifiers=[knowing(known)])["status"]
            == "confirmed"
        )
        sure = knowing({**known, "/total": 9.9}, decisive=True)
        assert (
            check(scene(), RECEIPT, model=capable.model, verifiers=[sure])["record"]["total"] == 9.9
        )
        assert capable.purposes == []

    def test_a_verifiers_box_is_read_at_once(self):
        capable, tool = Capable(PRINTED), knowing({"/total": 9.9}, region=(10, 10, 60, 30))
        assert check(scene(), {"total": 7.9}, model=capable.model, verifiers=[tool])["record"] == {
            "total": 9.9
        }
        assert capable.purposes == ["fields"]

    def test_a_long_record_is_read_within_the_limits(self):
        capable = Capable({"/": "1"})
        report = check(scene(), [1] * 500, model=capable.model, max_calls=3)
        assert (report["status"], report["cause"]) == ("unsure", "budget")
        assert capable.purposes == ["fields"] * 3
        assert sum(each["verdict"] == "supported" for each in report["claims"]) == 3 * 128

    def test_an_empty_field_is_filled_in_its_schemas_type(self):
        model = Capable({"tip": "2.00", "tax": "none"}).model
        schema = {"additionalProperties": {"type": ["number", "null"]}}
        report = check(scene(), {"tip": None, "tax": None}, model=model, schema=schema)
        assert (report["record"], report["doubts"]) == ({"tip": 2.0, "tax": None}, [])

    def test_a_small_model_leaves_a_record_a_record(self):
        options = {
            "question": "What is the total on this receipt?",
            "model": ScriptedModel(lambda m: "40.10." if pictures_in(m) else "0"),
        }
        for critic in ("auto", "small"):
            assert check(scene(), RECEIPT, critic=critic, **options)["record"] == RECEIPT

    @pytest.mark.parametrize(
        ("budget", "doubts"), [({"max_rounds": 1}, 2), ({"max_calls": 3}, 2), ({"max_calls": 1}, 2)]
    )
    def test_a_spent_budget_leaves_doubts(self, budget, doubts):
        report = check(scene(), RECEIPT, model=Capable(PRINTED).model, **budget)
        assert (report["record"], len(report["doubts"]), report["cause"]) == (
            RECEIPT,
            doubts,
            "budget",
        )

    def test_a_passing_fault_is_retried_and_a_lasting_one_costs_only_the_models_evidence(self):
        faults = [ConnectionError("reset")]
        capable = Capable(
            PRINTED, read=lambda m: faults.pop() if faults else Capable.read(capable, m)
        )
        assert check(scene(), RECEIPT, model=capable.model)["record"]["total"] == 9.9
        down, sure = (
            Capable(PRINTED, fields=RuntimeError("down")),
            knowing({"/total": 9.9}, decisive=True),
        )
        report = check(scene(), RECEIPT, model=down.model, verifiers=[sure])
        assert (report["status"], report["record"]["total"], down.purposes) == (
            "revised",
            9.9,
            ["fields"],
        )
        assert "RuntimeError: down" in report["reason"]

    def test_the_trace_has_every_call_and_step(self, tmp_path):
        report = check(scene(), RECEIPT, model=Capable(PRINTED).model, traces=tmp_path)
        [trace] = TraceStore(tmp_path)
        assert trace.report == report
        assert [each["stage"] for each in trace.of_type("call")] == [
            "look",
            "ground_and_mark",
            "look",
            "look",
        ]
        assert [each["step"] for each in trace.of_type("step")] == report["steps"]


def agent_for(strategy, sees=PRINTED, schema=Receipt, saver=None, **options):
    draft = call("Receipt", **RECEIPT) if strategy is ToolStrategy else RECEIPT
    capable = Capable(sees, draft=draft)
    middleware = [ReflectMiddleware(**options)]
    return capable, create_agent(
        capable.model, middleware=middleware, response_format=strategy(schema), checkpointer=saver
    )


class TestAgents:
    @pytest.mark.parametrize("strategy", [ToolStrategy, ProviderStrategy])
    @pytest.mark.parametrize(
        "schema", [Receipt, Receipt.model_json_schema()], ids=["class", "json"]
    )
    def test_structured_output_and_its_messages_are_patched_by_code(
        self, drive, saver, strategy, schema
    ):
        capable, agent = agent_for(strategy, schema=schema, saver=saver, skip_fields=["/date"])
        out = drive.invoke(agent, question("What did I spend here?"))
        assert (
            dict(out["structured_response"])
            == out["reflection"]["record"]
            == {**RECEIPT, "total": 9.9}
        )
        history = str([(m.content, getattr(m, "tool_calls", "")) for m in out["messages"][1:]])
        assert "9.9" in history and "7.9" not in history
        assert capable.purposes == ["draft", "fields", "locate", "read", "judge"]

    @pytest.mark.parametrize(
        "schema", [Receipt, Receipt.model_json_schema()], ids=["class", "json"]
    )
    def test_a_correction_that_the_schema_refuses_is_a_doubt(self, schema):
        out = agent_for(ToolStrategy, {**PRINTED, "total": "990"}, schema)[1].invoke(question())
        assert dict(out["structured_response"]) == {**RECEIPT, "date": "2017-02-08"}
        assert (out["reflection"]["status"], out["reflection"]["doubts"]) == ("revised", ["/total"])

    @pytest.mark.parametrize(
        ("decision", "total", "doubts"), [("approve", 9.9, 0), ("reject", 7.9, 2)]
    )
    def test_a_review_decides_on_the_record_and_repeats_no_call(
        self, saver, decision, total, doubts
    ):
        capable, agent = agent_for(ToolStrategy, saver=saver, review=True)
        assert "__interrupt__" in agent.invoke(question(), THREAD)
        out = agent.invoke(Command(resume=decision), THREAD)
        assert out["structured_response"].total == out["reflection"]["record"]["total"] == total
        assert (len(out["reflection"]["doubts"]), len(capable.purposes)) == (doubts, 5)

    def test_a_reviewers_record_is_the_correction(self, saver):
        _, agent = agent_for(ToolStrategy, saver=saver, review=True)
        agent.invoke(question(), THREAD)
        out = agent.invoke(
            Command(resume={"answer": json.dumps({**RECEIPT, "total": 9.95})}), THREAD
        )
        assert out["structured_response"].total == 9.95
        assert [each["correction"] for each in out["reflection"]["claims"]] == [None, 9.95, None]

    def test_the_rest_of_an_object_is_not_built_again(self):
        class Line(BaseModel):
            name: Annotated[str, AfterValidator(lambda name: f"{name}!")]
            day: date

        class Bill(BaseModel):
            note: str = Field("", exclude=True)
            key: SecretStr
            lines: list[Line] = Field(serialization_alias="Lines")

        draft = {"note": "mine", "key": "k", "lines": [{"name": "tea", "day": "2020-01-02"}]}
        sure = knowing({"/Lines/0/day": "2020-01-03"}, decisive=True)
        middleware = [ReflectMiddleware(verifiers=[sure], max_rounds=0)]
        agent = create_agent(
            ScriptedModel([call("Bill", **draft)]), middleware=middleware, response_format=Bill
        )
        bill = agent.invoke(question())["structured_response"]
        assert (bill.note, bill.key.get_secret_value()) == ("mine", "k")
        assert dict(bill.lines[0]) == {"name": "tea!", "day": date(2020, 1, 3)}

    def test_a_turn_keeps_nothing_of_the_one_before(self, saver):
        graph = create_reflect(None, verifiers=[knowing({"/total": 9.9}, decisive=True)]).compile(
            saver
        )
        for draft, status in (Receipt(**RECEIPT), "revised"), ({"total": 9.9}, "confirmed"):
            report = graph.invoke({**question(), "draft": draft}, THREAD)["reflection"]
            assert report["status"] == status
        assert len(report["claims"][0]["evidence"]) == 1

    def test_the_node_and_the_tool_take_verifiers(self):
        options = {"verifiers": [knowing({"/total": 9.9}, decisive=True)], "skip_fields": ["/kind"]}
        draft, fixed = '{"total": 7.9, "kind": "food"}', '{"total": 9.9, "kind": "food"}'
        messages = [*question()["messages"], ("ai", draft)]
        assert (
            reflect_node(None, **options).invoke({"messages": messages})["messages"][0].text
            == fixed
        )
        image = f"data:image/png;base64,{Picture.from_pixels(scene()).block()['base64']}"
        assert fixed in reflect_tool(None, **options).invoke(
            {"question": "?", "draft": draft, "image": image}
        )
