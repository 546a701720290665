"""The real graph over scripted models."""

import json
import subprocess
import sys
import time

import numpy as np
import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from PIL import Image

from langgraph_reflect import ImageStore, InputError, create_mirror, image_message
from langgraph_reflect.graphs.mirror.format import MirrorTurn, write_turn
from langgraph_reflect.images.regions import Box
from langgraph_reflect.models import Grounding
from langgraph_reflect.report.looks import look_at
from langgraph_reflect.testing import ScriptedModel
from tests.support.fakes import FixedGrounder, doubt, pictures_in, reflect, scene, seen, sure

DOG = Box(40, 40, 100, 100)
OTHER = Box(200, 150, 260, 220)
ASK = "Is there a dog?"


def outcome(report):
    return report["status"], report["answer"]


def small(replies, question=ASK, grounder=None, **options):
    model = ScriptedModel(replies)
    return reflect(
        model, question, grounder=grounder or FixedGrounder(DOG), critic="small", **options
    )


def test_the_graph_has_the_papers_stages():
    nodes = create_mirror(ScriptedModel([])).compile().get_graph().nodes
    assert list(nodes)[1:-1] == ["draft", "critique", "ground_and_mark", "revise", "terminate"]


def test_importing_and_running_loads_no_torch():
    program = (
        "import sys, langgraph_reflect.cli.main, tests.support.fakes as f;"
        "from langgraph_reflect.testing import ScriptedModel as M;"
        "assert f.reflect(M(lambda _: 'Yes.'), 'Is there a dog?')['status'] == 'confirmed';"
        "assert not {'torch', 'transformers'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


class TestSmallCritic:
    def test_detector_and_crop_together_overturn_the_draft(self):
        model = ScriptedModel(["There is no dog.", "No.", "Yes."])
        report = reflect(model, ASK, grounder=FixedGrounder(DOG), critic="small")
        assert outcome(report) == ("revised", "Yes.")
        assert report["draft"] == "There is no dog."
        assert report["regions"][0]["box"] == [40, 40, 100, 100]
        [claim] = report["claims"]
        assert (claim["question"], claim["answer"], claim["verdict"]) == (ASK, "no", "rejected")
        assert (claim["value"], claim["correction"], report["doubts"]) == (False, True, [])
        assert (report["rounds"], report["usage"]["model_calls"]) == (1, 3)
        assert json.loads(json.dumps(report)) == report
        [crop] = pictures_in(model.calls[-1])
        assert crop.tobytes() == scene().crop((10, 10, 130, 130)).tobytes()  # and no marks

    def test_the_detector_alone_overturns_nothing(self):
        disputed = small(lambda _: "No.")
        assert (*outcome(disputed), disputed["doubts"]) == ("unsure", "No.", ["c1"])
        assert outcome(small(["No.", "No.", "?", "?"])) == ("unsure", "No.")

    def test_asking_again_confirms_nothing(self):
        report = small(
            ["Yes.", "Yes.", "?", "?"], "Is there a red dog?", FixedGrounder(DOG, exact=False)
        )
        assert outcome(report) == ("unsure", "Yes.")

    def test_finding_a_dog_does_not_settle_a_red_dog(self):
        report = small(
            ["No.", "No.", "Yes.", "Yes."], "Is there a red dog?", FixedGrounder(DOG, exact=False)
        )
        assert outcome(report) == ("unsure", "No.")

    @pytest.mark.parametrize("many", ["two", "at least two", "more than 1"])
    def test_finding_a_dog_does_not_settle_two_dogs(self, many):
        report = small(["No.", "1", "1."], f"Are there {many} dogs?")
        assert [each["says"] for each in report["steps"][0]["evidence"]] == ["no"] * 3

    @pytest.mark.parametrize("question", ["Is there a dog left of the bus?", "Describe the dog."])
    def test_what_a_crop_cannot_show_is_skipped(self, question):
        report = small(["No."], question)
        assert (*outcome(report), report["rounds"]) == ("skipped", "No.", 0)

    def test_an_unclear_draft_stands_but_one_that_gives_no_answer_is_replaced(self):
        assert outcome(small(["Oui, un chien."])) == ("skipped", "Oui, un chien.")
        assert outcome(small(["I cannot tell.", "Yes.", "Yes."])) == ("revised", "Yes.")

    def test_a_reading_of_one_number_does_not_confirm_two(self):
        assert self.read("10.00 net, 12.50 gross", *["10.00"] * 5)["status"] == "unsure"

    def test_a_count_is_read_from_a_crop_of_all_of_them(self):
        report = small(
            ["There are three dogs.", "4", "2."], "How many dogs?", FixedGrounder(DOG, OTHER)
        )
        assert outcome(report) == ("revised", "2")
        x1, y1, x2, y2 = report["steps"][0]["evidence"][-1]["region"]["box"]
        assert x1 <= 40 and y1 <= 40 and x2 >= 260 and y2 >= 220

    def test_readings_alone_do_not_outvote_the_grounder(self):
        report = small(
            ["Two.", "1", "1", "1"],
            "How many dogs?",
            FixedGrounder(DOG, OTHER),
            image=scene((900, 900)),
        )
        assert outcome(report) == ("unsure", "Two.")

    @pytest.mark.parametrize(("draft", "status"), [("3", "unsure"), ("1", "revised")])
    def test_a_crop_can_show_more_than_the_whole_picture_but_not_fewer(self, draft, status):
        grounder, image = FixedGrounder(DOG, OTHER), scene((900, 900))
        assert (
            small([draft, draft, "2", "2"], "How many dogs?", grounder, image=image)["status"]
            == status
        )

    @pytest.mark.parametrize(
        ("draft", "sources"), [("Yes.", ["whole", "crop"]), ("No.", ["whole"])]
    )
    def test_a_near_miss_is_looked_at_before_a_yes_is_overturned(self, draft, sources):
        class Nearly:
            def ground(self, picture, phrase):
                near = picture.region(phrase, DOG, 0.1)
                return Grounding("absent", "nearly", exact=True, score=0.1, near_miss=near)

        report = small([draft, "No.", "No."], grounder=Nearly())
        assert [each["source"] for each in report["steps"][0]["evidence"][1:]] == sources
        assert (report["answer"], report["regions"]) == ("No.", [])

    def test_an_absence_is_checked_over_tiles(self):
        report = small(["Yes.", "Yes.", *["No."] * 4], grounder=FixedGrounder())
        assert outcome(report) == ("revised", "No.")
        assert [step["grounder"] for step in report["steps"]] == ["fixed", "tiles"]

    @pytest.mark.parametrize("status", ["unsupported", "unreadable"])
    def test_being_unable_to_look_is_not_an_absence(self, status):
        report = small(["Two."], "How many coins?", FixedGrounder(status=status))
        assert outcome(report) == ("skipped", "Two.")
        assert report["steps"][0]["grounding"] == status

    def read(self, *replies, **options):
        unable = FixedGrounder(status="unsupported")
        return small(replies, "What is the total?", unable, image=scene((600, 1400)), **options)

    def test_two_strips_that_agree_replace_a_reading(self):
        report = self.read("9.99", "9.99", "7", "8", sure("4.50", 0.9), sure("4.50.", 0.8), "100")
        assert outcome(report) == ("revised", "4.50")
        assert (report["confidence"], report["confidence_source"]) == (0.85, "logprobs")

    def test_one_strip_needs_a_closer_look_to_agree(self):
        strips = "9.99", "3.99", sure("7", 0.6), sure("8", 0.6), sure("4.50", 0.9), sure("1", 0.6)
        assert outcome(self.read(*strips, "4.50", "2", "100")) == ("revised", "4.50")
        assert outcome(self.read(*strips, "4.60", "2")) == ("unsure", "9.99")

    def test_a_closer_look_alone_does_not_beat_a_draft_that_the_whole_picture_repeats(self):
        strips = "9.99", "9.99", sure("7", 0.6), sure("8", 0.6), sure("4.50", 0.9), sure("1", 0.6)
        assert outcome(self.read(*strips, "4.50", "4.50")) == ("unsure", "9.99")

    @pytest.mark.parametrize("other", [sure("9.99", 0.86), "9.99", sure("7", 0.99)])
    def test_two_strips_do_not_beat_one_that_is_sure_of_the_draft_or_surer(self, other):
        strips = other, sure("8", 0.6), sure("4.50", 0.9), sure("4.50", 0.9)
        assert outcome(self.read("9.99", "1", *strips, max_rounds=1)) == ("unsure", "9.99")

    @pytest.mark.parametrize(
        ("reading", "answer"), [("GST", "Corner Shop"), ("Comer Shop", "Comer Shop")]
    )
    def test_without_scores_a_repeated_draft_yields_only_to_a_near_miss(self, reading, answer):
        assert (
            self.read("Corner Shop", "Corner Shop", "7", "8", reading, reading, "?")["answer"]
            == answer
        )

    def test_a_reply_that_needs_no_picture_is_no_evidence(self):
        assert outcome(self.read("9.99", *["lorem ipsum"] * 20)) == ("unsure", "9.99")
        assert outcome(self.read("9.99", *["lorem ipsum"] * 20, max_calls=5)) == ("unsure", "9.99")

    def test_a_long_draft_is_confirmed_by_a_short_reading(self):
        report = self.read("The total is $4.50.", "4.50", "7", "8", "4.50", "4.50")
        assert outcome(report) == ("confirmed", "The total is $4.50.")


class TestCapableCritic:
    def test_it_revises_from_marks_and_a_crop(self):
        critique = doubt("sign", check="What does the sign say?", expected="STOP", color="lime")
        replies = ["It says STOP.", critique, seen("SLOW", "It says SLOW."), "slow", "unknown"]
        model = ScriptedModel(replies)
        report = reflect(model, "Describe the sign.", grounder=FixedGrounder(DOG))
        assert outcome(report) == ("revised", "It says SLOW.")
        assert report["confidence"] is None
        marked = ImageStore.default().get(report["steps"][0]["pictures"][0]).pixels
        assert (0, 255, 0) in dict(map(reversed, marked.getcolors(10**6)))
        assert pictures_in(model.calls[2])[-1].tobytes() == marked.tobytes()
        assert "candidates" in model.calls[2][-1].text
        assert [image.size for image in pictures_in(model.calls[3])] == [(400, 300), (78, 78)]
        assert "STOP" not in str(model.calls[3][0].text)

    def test_a_record_stays_a_record(self):
        critique = doubt("total", check="What is the total?", expected="7.9")
        replies = [critique, seen("9.90", "The total is 9.90."), "9.90", "?"]
        options = {"draft": {"shop": "Kiosk", "total": 7.9}, "grounder": FixedGrounder(DOG)}
        for rule in ("weighed", "last"):
            report = reflect(ScriptedModel(replies), "Read it.", rule=rule, max_rounds=1, **options)
            assert (report["status"], report["record"]) == (
                "revised",
                {"shop": "Kiosk", "total": 9.9},
            )

    def test_marks_never_pile_up_and_a_repeat_ends_the_loop(self):
        look = [seen("blue"), "red"]
        replies = [
            "red",
            doubt("cap"),
            *look,
            doubt("hat", mark_type="point"),
            *look,
            doubt("The caps"),
        ]
        report = reflect(ScriptedModel(replies), "What colour?", grounder=FixedGrounder(DOG))
        assert (*outcome(report), report["rounds"]) == ("unsure", "red", 2)
        assert "same look again" in report["reason"]
        second = ImageStore.default().get(report["steps"][1]["pictures"][0]).pixels
        assert second.getpixel((70, 38)) == scene().getpixel((70, 38))  # where the box was
        first = ImageStore.default().get(report["steps"][0]["pictures"][0]).pixels
        assert first.getpixel((70, 38)) == (255, 0, 0)

    def test_nothing_found_is_said_plainly(self):
        model = ScriptedModel(["Yes.", doubt("dog"), seen(False, "No, there is none.")])
        report = reflect(model, ASK, grounder=FixedGrounder())
        assert outcome(report) == ("revised", "No, there is none.")
        assert "found nothing" in model.calls[-1][-1].text

    def test_finding_another_thing_is_no_evidence(self):
        replies = ["No.", doubt("sofa"), seen("yes"), "no", doubt(None)]
        assert outcome(reflect(ScriptedModel(replies), ASK, grounder=FixedGrounder(DOG))) == (
            "unsure",
            "No.",
        )

    def test_prose_is_confirmed_only_once_the_critic_has_no_doubt_left(self):
        replies = [
            "A red van.",
            doubt("van", check="What colour is it?", expected="red"),
            seen("red"),
            "red",
        ]
        for ending, rounds, status in (([], 1, "unsure"), ([doubt(None)], 3, "confirmed")):
            model = ScriptedModel([*replies, *ending])
            assert (
                reflect(model, "Describe it.", grounder=FixedGrounder(DOG), max_rounds=rounds)[
                    "status"
                ]
                == status
            )

    def test_a_check_that_is_beside_the_point_gives_way_to_the_question(self):
        replies = [
            "$99",
            doubt("receipt", check="Is there a receipt?", expected="yes"),
            seen("12", "$12"),
            "12",
            "?",
        ]
        assert outcome(
            reflect(ScriptedModel(replies), "What is the total?", grounder=FixedGrounder(DOG))
        ) == ("revised", "$12")

    def test_tiles_do_not_outvote_the_views_with_context(self):
        replies = ["No, a wolf.", doubt("dog"), *["yes"] * 4, seen("no"), "no"]
        assert outcome(reflect(ScriptedModel(replies), ASK, max_rounds=1)) == (
            "unsure",
            "No, a wolf.",
        )

    def test_a_reply_that_contradicts_itself_is_no_evidence(self):
        replies = ["No.", doubt("dog"), seen("yes", "No, a statue."), "no"]
        assert outcome(
            reflect(ScriptedModel(replies), ASK, grounder=FixedGrounder(DOG), max_rounds=1)
        ) == ("unsure", "No.")

    def test_no_look_is_never_called_confirmed(self):
        assert outcome(reflect(ScriptedModel(["Yes.", doubt(None)]), ASK)) == ("skipped", "Yes.")

    def test_a_model_that_points_grounds_for_itself(self):
        boxes = [{"box_2d": [100, 100, 500, 500]}]
        model = ScriptedModel(
            ["No.", doubt("dog"), json.dumps(boxes), seen("yes"), "yes"], model="gemini"
        )
        report = reflect(model, ASK)
        assert (report["regions"][0]["box"], report["usage"]["model_calls"]) == (
            [40, 30, 200, 150],
            5,
        )

    def test_one_that_writes_no_json_gets_the_small_critic(self):
        report = reflect(
            ScriptedModel(["No.", "Hm?", "No.", "Yes."]), ASK, grounder=FixedGrounder(DOG)
        )
        assert (report["status"], report["steps"][0]["critic"]) == ("revised", "small")

    @pytest.mark.parametrize("junk", ["", "{", "[1]", '{"critique": []}', "null", "{" * 5000])
    def test_a_malformed_reply_keeps_the_draft(self, junk):
        for replies, status in (
            (["No.", junk], "skipped"),
            (["No.", doubt("dog"), junk], "unsure"),
        ):
            report = reflect(
                ScriptedModel(replies), ASK, grounder=FixedGrounder(DOG), critic="capable"
            )
            assert outcome(report) == (status, "No.")
            assert "could not be read" in report["reason"]


class TestTunedCritic:
    FIRST = write_turn(MirrorTurn("No.", "The corner is dark.", look_at("dog", mark_type="circle")))
    SECOND = write_turn(MirrorTurn("Yes.", "Now I see it."))

    def test_a_round_is_one_call_in_the_papers_format(self):
        model = ScriptedModel([self.FIRST, self.SECOND])
        report = reflect(
            model, ASK, grounder=FixedGrounder(OTHER, exact=False), critic="tuned", rule="last"
        )
        assert (report["draft"], *outcome(report)) == ("No.", "revised", "Yes.")
        assert [message.type for message in model.calls[1]] == ["system", "human", "ai", "human"]
        assert model.calls[1][2].text == self.FIRST

    def test_the_weighed_rule_wants_more_than_its_word(self):
        model = ScriptedModel([self.FIRST, self.SECOND])
        report = reflect(model, ASK, grounder=FixedGrounder(OTHER, exact=False), critic="tuned")
        assert outcome(report) == ("unsure", "No.")

    def test_another_draft_is_prefilled(self):
        model = ScriptedModel([self.FIRST.partition("</answer>")[2], self.SECOND])
        report = reflect(model, ASK, draft="No.", grounder=FixedGrounder(DOG), critic="tuned")
        assert model.calls[0][-1].text == "<answer>No.</answer>"
        assert outcome(report) == ("revised", "Yes.")

    def test_a_turn_without_tags_is_still_the_draft(self):
        assert outcome(reflect(ScriptedModel(["No."]), ASK, critic="tuned")) == ("skipped", "No.")


class TestBudgets:
    def restless(self, delay=0, **options):
        anchors = iter("bcdefghijk")

        def reply(messages):
            time.sleep(delay)
            prompt = messages[-1].text
            return (
                doubt(next(anchors))
                if "Check your" in prompt
                else seen("blue")
                if "JSON" in prompt
                else "red"
            )

        return reflect(ScriptedModel(reply), "What colour?", grounder=FixedGrounder(DOG), **options)

    @pytest.mark.parametrize("rounds", [0, 1, 3])
    def test_rounds(self, rounds):
        report = self.restless(max_rounds=rounds)
        assert (report["rounds"], report["usage"]["model_calls"]) == (rounds, 1 + 3 * rounds)
        assert f"{rounds} rounds" in report["reason"]

    @pytest.mark.parametrize("calls", [1, 3, 5])
    def test_calls(self, calls):
        report = self.restless(max_calls=calls)
        assert (report["answer"], report["usage"]["model_calls"]) == ("red", calls)
        assert f"{calls} model calls" in report["reason"]

    def test_seconds(self):
        report = self.restless(delay=0.02, max_seconds=0.01)
        assert (*outcome(report), report["usage"]["model_calls"]) == ("skipped", "red", 1)
        assert "seconds" in report["reason"]

    def test_a_tile_search_spends_the_same_budget(self):
        model = ScriptedModel(lambda _: "No.")
        assert reflect(model, ASK, critic="small", max_calls=3)["status"] == "skipped"
        assert len(model.calls) == 3


class Broken:
    def ground(self, *_):
        raise RuntimeError("out of\nmemory")

    segment = ground


class TestFailures:
    @pytest.mark.parametrize(
        "options", [{"grounder": Broken()}, {"segmenter": Broken(), "mark": "mask"}]
    )
    def test_a_failed_tool_keeps_the_draft(self, options):
        report = small(["No."], **options)
        assert outcome(report) == ("error", "No.")
        assert report["reason"] == "ground_and_mark failed: RuntimeError: out of memory"

    def test_a_failed_call_keeps_the_draft(self):
        assert outcome(small(["No.", "Yes.", TimeoutError()])) == ("error", "No.")

    def test_the_segmenter_runs_only_for_an_outline(self):
        assert small(["No.", "Yes.", "Yes."], segmenter=Broken())["status"] == "revised"

    def test_a_point_gains_its_extent(self):
        class Half:
            def segment(self, picture, boxes):
                mask = Image.new("L", (8, 8))
                mask.paste(255, (0, 0, 4, 4))
                return [mask]

        report = small(lambda _: "Yes.", grounder=FixedGrounder(Box(9, 9, 9, 9)), segmenter=Half())
        assert report["regions"][0]["box"] == [0, 0, 200, 150]

    def test_a_bad_picture_is_an_error_with_a_draft_and_raises_without(self):
        graph = create_mirror(ScriptedModel([])).compile()
        messages = [
            HumanMessage([{"type": "image", "base64": "AAAA", "mime_type": "image/png"}, ASK])
        ]
        assert outcome(graph.invoke({"messages": messages, "draft": "No."})["reflection"]) == (
            "error",
            "No.",
        )
        with pytest.raises(InputError, match="not an image"):
            graph.invoke({"messages": messages})

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"rule": "best"}, "weighed, last"),
            ({"preset": "huge"}, "small, base, gpu, paper"),
            ({"critic": "harsh"}, "auto, capable, small, tuned"),
            ({"mark": "star"}, "point, circle"),
            ({"color": "reddish"}, "CSS name"),
            ({"max_calls": 0}, "from 1 up"),
            ({"fetch_urls": True}, "never, public, any"),
            ({"prompts": {"breif": "x"}}, "brief"),
            ({"prompts": {"brief": "{qestion}"}}, "question"),
        ],
    )
    def test_bad_configuration_fails_at_build(self, options, message):
        with pytest.raises(InputError, match=message):
            create_mirror(ScriptedModel([]), **options)


class TestTurns:
    def graph(self, replies, grounder=None, **options):
        self.model = ScriptedModel(replies)
        builder = create_mirror(
            self.model, grounder=grounder or FixedGrounder(DOG), critic="small", **options
        )
        return builder.compile(InMemorySaver()).with_config(configurable={"thread_id": "1"})

    def test_a_given_draft_holds_for_one_turn_and_the_picture_for_the_next(self):
        graph = self.graph(["No.", "Yes.", "Two.", "2", "2", "2"])
        first = graph.invoke({"messages": [image_message(scene(), ASK)], "draft": "No."})
        second = graph.invoke({"messages": [HumanMessage("How many dogs?")]})
        assert set(first) == {"messages", "reflection"}
        assert [m.text for m in second["messages"]] == [ASK, "Yes.", "How many dogs?", "Two."]
        assert (second["reflection"]["draft"], second["reflection"]["rounds"]) == ("Two.", 1)
        assert second["reflection"]["usage"]["model_calls"] == 4

    async def test_a_closing_ai_message_is_the_draft_and_is_replaced(self):
        out = await self.graph(["No.", "Yes."]).ainvoke(
            {"messages": [image_message(scene(), ASK), AIMessage("No.")]}
        )
        assert [message.text for message in out["messages"]] == [ASK, "Yes."]

    def test_each_step_is_streamed_as_it_grows(self):
        inputs = {"messages": [image_message(scene(), ASK)]}
        events = list(self.graph(["No.", "No.", "Yes."]).stream(inputs, stream_mode="custom"))
        stages = ["draft", "critique", "ground_and_mark", "revise", "terminate"]
        assert [event["stage"] for event in events] == stages
        assert events[-2]["step"] == events[-1]["report"]["steps"][0]

    def test_only_the_answer_is_streamed(self):
        stream = self.graph(["No.", "No.", "Yes."]).stream(
            {"messages": [image_message(scene(), ASK)]}, stream_mode="messages"
        )
        assert [message.text for message, _ in stream] == ["Yes."]

    @pytest.mark.parametrize(
        "content", ["Hello", [{"type": "image", "url": "http://127.0.0.1/a.png"}, ASK]]
    )
    def test_with_no_picture_in_reach_the_model_gets_the_message_as_it_is(self, content):
        out = self.graph(["Hi."]).invoke({"messages": [HumanMessage(content)]})
        assert outcome(out["reflection"]) == ("skipped", "Hi.")
        assert [call[0].content for call in self.model.calls] == [content]

    def test_regions_name_their_own_picture(self):
        class InSecond(FixedGrounder):
            def ground(self, picture, phrase):
                found = (
                    FixedGrounder(Box(*np.array(DOG)))
                    if picture.size == (300, 300)
                    else FixedGrounder()
                )
                return found.ground(picture, phrase)

        graph = self.graph(["No.", "No.", "Yes."], InSecond())
        report = graph.invoke({"messages": [image_message([scene(), scene((300, 300))], ASK)]})[
            "reflection"
        ]
        assert outcome(report) == ("revised", "Yes.")
        assert [ImageStore.default().get(r["image"]).size for r in report["regions"]] == [
            (300, 300)
        ]

    def test_prompts_can_be_replaced_and_braces_in_a_question_stay_text(self):
        graph = self.graph(lambda _: "Yes.", prompts={"brief": "Q: {question}"})
        graph.invoke({"messages": [image_message(scene(), "Is there a {0.x} dog?")]})
        assert self.model.calls[1][0].text == "Q: Is there a {0.x} dog?"
