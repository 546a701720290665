"""Positions, choices, words and sentences about photos, and whose draft it is."""

import json
from pathlib import Path
from typing import ClassVar

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from PIL import Image, ImageDraw, ImageFont

from benchmarks import position_questions
from benchmarks.drawn import RECEIPT
from langgraph_reflect import check, create_reflect, image_message
from langgraph_reflect.checking.calibration import Models, load_calibration
from langgraph_reflect.evaluation.questions import read_questions
from langgraph_reflect.graphs.claims import critique
from langgraph_reflect.graphs.claims.calibrations import SHIPPED
from langgraph_reflect.models import Grounding
from langgraph_reflect.testing import ScriptedModel
from langgraph_reflect.verifiers import Similarity
from tests.support.fakes import pictures_in, scene, trusting, yes
from tests.support.pages import scan


class Room:
    """A detector of these things alone."""

    name = "room"
    BOXES: ClassVar = {
        "cup": [(20, 200, 60, 240)],
        "laptop": [(150, 150, 300, 280)],
        "clock": [(300, 10, 340, 50)],
        "bench": [(0, 100, 140, 190)],
        "people": [(10, 60, 50, 150), (70, 60, 110, 150), (350, 100, 390, 250)],
        "cake": [(200, 60, 260, 120)],
        "dog": [],
    }

    def ground(self, picture, phrase):
        noun = {"person": "people"}.get(phrase, phrase).split()[0]
        if noun not in self.BOXES:
            return Grounding("unsupported", self.name)
        regions = [picture.region(noun, box, 0.99) for box in self.BOXES[noun]]
        status, score = ("found", 0.99) if regions else ("absent", 0.001)
        return Grounding(status, self.name, regions, " " not in phrase, score, len(regions))


class Detr(Room):
    """Under the name that the shipped calibrations are for."""

    name = "facebook/detr-resnet-50"


@pytest.fixture(autouse=True)
def every_model_is_small(monkeypatch):
    monkeypatch.setattr(critique, "is_small", lambda chat: True)


def answering(draft, whole, crop=None):
    def reply(messages):
        if "brief" not in messages[-1].text:
            return draft
        return whole if pictures_in(messages)[0].size == scene().size else crop or whole

    return ScriptedModel(reply)


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("Is the cup to the left of the laptop?", "Yes.", "No."),
        ("Is the cup on the right?", "No.", "Yes."),
        ("Is the clock in the top right corner of the picture?", "Yes.", "No."),
        ("True or false: the clock is not above the laptop.", "False.", "True."),
        ("Is this true of the image? The cup is touching the clock.", "No.", "Yes."),
        ("The laptop is bigger than the cup, right?", "Yes.", "No."),
        ("Is the cup left or right of the laptop?", "Left.", "It is to the right."),
        ("Which is larger, the cup or the laptop?", "The laptop.", "The cup."),
        ("Is the laptop under the clock in this picture? Answer yes or no.", "Yes.", "No."),
        ("Where is the cup?", "On the left.", "It is to the right of the laptop."),
        ("How many people are on the bench?", "Two.", "3"),
        ("Is there a cup on the bench?", "No.", "Yes."),
    ],
)
def test_boxes_settle_a_position_without_a_model(question, right, wrong):
    good, bad = (check(scene(), d, question=question, grounder=Room()) for d in (right, wrong))
    assert (good["status"], bool(good["regions"])) == ("confirmed", True)
    assert (bad["answer"], bad["doubts"]) == (wrong, ["c1"])


@pytest.mark.parametrize(
    "question",
    [
        "Is the cup behind the laptop?",
        "Is the bench on top of the cup?",
        "Is no cup left of the laptop?",
        "Are all the people left of the laptop?",
        "Is he holding no dog?",
        "Is the lamp left of the laptop?",
        "Is the dog left of the laptop?",
        "Is the cup left of the laptop with a sticker?",
    ],
)
def test_boxes_say_nothing_of_depth_or_of_what_they_do_not_hold(question):
    report = check(scene(), "Yes.", question=question, grounder=Room())
    assert (report["claims"][0]["verdict"], report["doubts"]) == ("unsure", [])


@pytest.mark.parametrize("preset", ["small", "base"])
def test_under_a_presets_calibration_boxes_turn_its_backbones_position_round(preset, tmp_path):
    shipped = load_calibration(SHIPPED / f"{preset}-2.json")
    made_for = Models(model="scripted", grounder="room")
    shipped.model_copy(update={"made_for": made_for, "drafted_by": []}).save(tmp_path / "c.json")
    model = answering("No, the cup is not left of the laptop.", "No.")
    options = {"model": model, "grounder": Room(), "calibration": tmp_path / "c.json"}
    report = check(scene(), question="Is the cup left of the laptop?", **options)
    assert (report["answer"], len(model.calls)) == ("Yes.", 1)
    unseen = check(scene(), question="Is the cup behind the laptop?", **options)
    assert unseen["status"] == "unsure" and 0.3 < unseen["confidence"] < 0.7


def test_boxes_count_against_a_sentence_and_never_for_it():
    wrong, right = (
        check(scene(), f"A cup steams {side} of a laptop.", grounder=Room())
        for side in ("right", "left")
    )
    assert (wrong["doubts"], right["doubts"], right["status"]) == (["c3"], [], "unsure")


class Eye:
    """An embedder to which every picture shows one word."""

    name, min_score = "eye", 0

    def __init__(self, word):
        self.word, self.sizes, self.captions = word, [], []

    def embed_pictures(self, images):
        self.sizes += [image.size for image in images]
        return [[1, 0]]

    def embed_titles(self, titles):
        self.captions += titles
        return [[self.word in title.strip(".").split(), 1] for title in titles]


@pytest.mark.parametrize(
    ("question", "draft", "seen", "answer", "caption"),
    [
        ("is the kid holding a spoon or a fork", "Fork.", "spoon", "Spoon.", "a spoon"),
        (
            "What colour is the cup?",
            "It is a red cup.",
            "orange",
            "It is an orange cup.",
            "a red cup",
        ),
        (
            "Is the laptop open or closed?",
            "It is open.",
            "closed",
            "It is closed.",
            "a open laptop",
        ),
    ],
)
def test_an_option_is_only_doubted_until_a_calibration_has_measured_such_changes(
    question, draft, seen, answer, caption, tmp_path
):
    eye, model = Eye(seen), answering(draft, seen)
    options = {"model": model, "grounder": Room(), "verifiers": [Similarity(eye)]}
    report = check(scene(), question=question, **options)
    assert (report["answer"], report["doubts"]) == (draft, ["c1"])
    for situation, delivered in ("count/model+objects", draft), ("choice/model+similarity", answer):
        options["calibration"] = trusting(tmp_path / "c.json", situation, grounder="room")
        assert check(scene(), question=question, **options)["answer"] == delivered
    assert f"a photo of {caption}." in eye.captions


def test_similarity_looks_at_the_thing_and_alone_only_doubts():
    options = {"grounder": Room(), "verifiers": [Similarity(eye := Eye("blue"))]}
    report = check(scene(), "Yes.", question="Is the cup red?", **options)
    assert (report["answer"], report["doubts"], eye.sizes) == ("Yes.", ["c1"], [(48, 48)])
    assert check(scene(), "Yes.", question="Is the cup blue?", **options)["status"] == "confirmed"
    assert check(scene(), "Yes.", question="Is the cup full?", **options)["status"] == "skipped"


@pytest.mark.parametrize(
    ("thing", "seen", "by", "doubts"),
    [
        ("hat", "hat", "similarity", ["c1"]),
        ("hat", "something", "similarity", []),
        ("dog", "dog", "geometry", []),
    ],
)
def test_what_someone_has_is_left_to_the_detector_if_it_can_look(thing, seen, by, doubts):
    options = {"grounder": Room(), "verifiers": [Similarity(Eye(seen))]}
    report = check(scene(), "No.", question=f"Is he holding a {thing}?", **options)
    assert [each["verifier"] for each in report["claims"][0]["evidence"]] == [by]
    assert (report["doubts"], report["status"] == "confirmed") == (doubts, not doubts)


@pytest.mark.parametrize(
    ("question", "draft", "crop", "status", "doubts"),
    [
        ("How many candles are on the cake?", "Three.", "3", "confirmed", []),
        ("How many candles are on the cake?", "Three.", "5", "unsure", ["c1"]),
        ("What is in the cup?", "There is some coffee in the cup.", "Coffee.", "confirmed", []),
        ("What is in the cup?", "There is some coffee in the cup.", "Tea.", "unsure", ["c1"]),
        ("What is in the cup?", "There is some coffee in the cup.", "Cup.", "unsure", []),
    ],
)
def test_what_no_detector_knows_is_read_on_what_it_is_in(question, draft, crop, status, doubts):
    report = check(scene(), question=question, model=answering(draft, draft, crop), grounder=Room())
    assert (report["answer"], report["status"], report["doubts"]) == (draft, status, doubts)
    assert report["claims"][0]["evidence"][-1]["region"]["label"] in ("cake", "cup")


def test_an_answer_that_names_what_is_not_there_is_doubted():
    absent, there = (
        check(scene(), draft, question="What is on the bench?", grounder=Room())
        for draft in ("A dog.", "A cake.")
    )
    assert (absent["doubts"], there["status"]) == (["c1"], "skipped")


def test_a_follow_up_is_checked_as_the_question_that_it_stands_for():
    messages = [image_message(scene(), "Is there a cup?"), AIMessage("Yes.")]
    messages += [HumanMessage("And a laptop?"), AIMessage("Yes."), HumanMessage("and a dog?")]
    graph = create_reflect(answering("Yes.", "No."), grounder=Room()).compile()
    report = graph.invoke({"messages": messages})["reflection"]
    assert (report["claims"][0]["question"], report["doubts"]) == ("Is there a dog?", ["c1"])


def test_a_sure_detector_that_the_whole_picture_agrees_with_needs_no_crop():
    model = answering("Yes.", "Yes.")
    report = check(scene(), question="Is there a cup?", model=model, grounder=Room())
    assert (report["status"], len(model.calls)) == ("confirmed", 2)


def sign(text):
    photo = scene((640, 480))
    draw = ImageDraw.Draw(photo)
    draw.rectangle((180, 30, 460, 120), "white")
    draw.text((200, 45), text, "black", ImageFont.load_default(52))
    return photo


@pytest.mark.parametrize(
    ("question", "draft", "answer", "status", "doubts"),
    [
        ("Is the word HARBOUR in it?", "No.", "Yes.", "revised", []),
        ("Is the word 'harbour' in the picture?", "Yes.", "Yes.", "confirmed", []),
        ("Is the word ARBOUR in it?", "Yes.", "Yes.", "unsure", ["c1"]),
        ("Does the bus say HARBOUR?", "No.", "No.", "unsure", ["c1"]),
        ("What does the sign say?", "It says Harbour.", "It says Harbour.", "confirmed", []),
    ],
)
def test_a_word_in_a_photo_is_looked_up(question, draft, answer, status, doubts):
    report = check(sign("HARBOUR"), draft, question=question, verifiers=["text"])
    assert (report["answer"], report["status"], report["doubts"]) == (answer, status, doubts)


def test_a_sign_is_read_again_where_ocr_found_it(tmp_path):
    model = ScriptedModel(lambda m: "Harbour." if pictures_in(m)[0].width < 640 else "Airport.")
    question = "What's written on the arrow sign at the top?"
    calibration = trusting(tmp_path / "c.json", "text/model", "text/model+text")
    options = {"model": model, "verifiers": ["text"], "calibration": calibration}
    report = check(sign("HARBOUR"), question=question, **options)
    assert report["answer"].upper().strip(".") == "HARBOUR"


def test_anothers_sentence_is_doubted_for_its_least_likely_thing():
    model = ScriptedModel(lambda m: yes(0.1 if "any leather pants" in m[-1].text else 0.9))
    true, false = (
        check(scene(), f"A cup stands by some {what} pants.", model=model, grounder=Room())
        for what in ("blue", "leather")
    )
    assert (true["status"], false["doubts"], false["answer"]) == (
        "confirmed",
        ["c2"],
        false["draft"],
    )
    assert "leather pants" in false["claims"][1]["evidence"][-1]["note"]


def test_a_long_text_stays_within_the_calls():
    model = ScriptedModel(lambda _: yes(0.9))
    report = check(scene(), "A kite flies over a meadow. " * 30, model=model, max_calls=10)
    assert (len(model.calls), report["status"], report["cause"]) == (9, "unsure", None)


def test_another_language_is_said_to_be_one_and_its_print_is_still_checked():
    question, draft = "Wie hoch ist die Summe?", "Die Summe betr\u00e4gt 7,90."
    report = check(scan(*RECEIPT), draft, question=question, verifiers=["text"])
    assert report["doubts"] == ["c1"] and "only English" in report["reason"]
    english = check(scan(*RECEIPT), "7.90", question="What is the total?", verifiers=["text"])
    assert "English" not in english["reason"]


@pytest.mark.parametrize(("drafted_by", "answer"), [("scripted", "3"), ("big", "2"), (None, "2")])
def test_a_small_model_replaces_its_own_count_and_only_doubts_anothers(
    drafted_by, answer, tmp_path
):
    path = trusting(tmp_path / "c.json", "count/model+objects", grounder=Detr.name)
    load_calibration(path).model_copy(update={"drafted_by": ["scripted"]}).save(Path(path))
    options = {"model": answering("", "3"), "grounder": Detr(), "drafted_by": drafted_by}
    report = check(scene(), "2", question="How many people are there?", calibration=path, **options)
    assert (report["answer"], report["doubts"]) == (answer, ["c1"] * (answer == "2"))


def test_a_small_model_does_not_read_a_page_again_for_another():
    options = {"model": (model := answering("", "7")), "grounder": Detr(), "drafted_by": "big"}
    report = check(scan(*RECEIPT), "Lemon tart", question="What was the first item?", **options)
    assert (report["answer"], report["doubts"], model.calls) == ("Lemon tart", [], [])


def test_a_strong_models_draft_gets_a_confidence_from_the_detector_alone():
    right, wrong = (
        check(scene(), "Yes.", question=f"Is there a {thing}?", grounder=Detr(), drafted_by="big")
        for thing in ("cup", "dog")
    )
    assert (right["status"], right["confidence_source"]) == ("confirmed", "calibration")
    assert right["confidence"] > 0.9 and wrong["status"] != "confirmed"


def test_questions_made_from_boxes_are_answered_by_those_boxes(here, monkeypatch):
    scene().save("room.png")
    objects = [{"label": name, "box": Room.BOXES[name][0]} for name in ("cup", "laptop", "clock")]
    Path("b.jsonl").write_text(f"{json.dumps({'image': 'room.png', 'objects': objects})}\n" * 15)
    monkeypatch.setattr("sys.argv", ["", "b.jsonl", "fit.jsonl", "measure.jsonl"])
    position_questions.main()
    rows = read_questions(Path("fit.jsonl"))
    assert len(rows) == 18 and {row.answers for row in rows} == {("yes",), ("no",)}
    for row in rows:
        report = check(row.images[0], row.answers[0], question=row.question, grounder=Room())
        assert report["status"] == "confirmed", row.question


@pytest.mark.weights
@pytest.mark.slow
def test_siglip_tells_a_cat_from_a_dog():
    from skimage.data import chelsea

    def status(draft):
        photo, question = Image.fromarray(chelsea()), "Is this a cat or a dog?"
        return check(photo, draft, question=question, verifiers=["similarity"])["status"]

    assert (status("A cat."), status("A dog.")) == ("confirmed", "unsure")
