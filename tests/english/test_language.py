import pytest

from langgraph_reflect.english.answers import (
    contains,
    normalize,
    read_count,
    read_presence,
    read_text,
    read_yes_no,
)
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.mirror.format import MirrorTurn, read_turn, write_turn
from langgraph_reflect.models.grounders.vocabulary import Vocabulary
from langgraph_reflect.report.looks import look_at


@pytest.mark.parametrize(
    ("text", "kind", "subject"),
    [
        ("Is there a dog in the image?", "presence", "dog"),
        ("are there any wine glasses here", "presence", "wine glasses"),
        ("Can you spot an umbrella anywhere in this photo?", "presence", "umbrella"),
        ("Does the picture contain a red car? Answer yes or no.", "presence", "red car"),
        ("Is a bus visible in this shot?", "presence", "bus"),
        ("In this photo, do you see a cat on the sofa?", "presence", "cat on the sofa"),
        ("Could you tell me whether there is a kite in the scene?", "presence", "kite"),
        ("I took this last week. Any birds?", "presence", "birds"),
        ("Does a horse appear in my picture?", "presence", "horse"),
        ("How many spoons are there?", "count", "spoons"),
        ("How many people can you see in the picture?", "count", "people"),
        ("Count the sheep.", "count", "sheep"),
        ("Count the sheep. Reply with a number.", "count", "sheep"),
        ("What is the number of cups in this image?", "count", "cups"),
        ("How many cans are dented?", "count", "cans are dented"),
        ("How many candles are on the cake?", "count", "candles on the cake"),
        ("and is the man wearing a hat?", "yes_no", "man"),
        ("Is he wearing a helmet?", "yes_no", "person"),
        ("True or false: the door is open.", "yes_no", "door"),
        ("The door is open, right?", "yes_no", "door"),
        ("There is a dog. True or false?", "presence", "dog"),
        ("Is there a total of two dogs?", "yes_no", "dogs"),
        ("Are there two dogs?", "yes_no", "dogs"),
        ("Is the door open?", "yes_no", "door open"),
        ("Is there no dog?", "yes_no", ""),
        ("Is there a cat or a dog?", "short", "cat"),
        ("What colour is the bus behind the tree?", "short", "bus"),
        ("What is the colour of the man's hat?", "short", "man"),
        ("What is the invoice number?", "short", "invoice number"),
        ("What does the sign say?", "short", "sign"),
        ("Where is the man while it rains?", "short", "man"),
        ("What colour is the pick up truck?", "short", "pick up truck"),
        ("count the sheep. reply with a number.", "count", "sheep"),
        ("How many U.S. flags are there?", "count", "u.s. flags"),
        ("Describe the picture.", "free", ""),
        ("Is there a dog? What breed is it?", "free", ""),
        ("How many dogs are there and what are they doing?", "free", ""),
        ("Is there a dog? Explain your answer.", "free", ""),
        ("", "free", ""),
        ("Is there a dog? If so, give its breed.", "free", ""),
        ("How many dogs?\nA. 1\nB. 2", "free", ""),
        ("Extract all line items as JSON", "free", ""),
        ("Can you find the total on this receipt?", "short", "total"),
        ("What is the number of the bus?", "short", "bus"),
        ("Is there a dog in both pictures?", "presence", "dog in both pictures"),
    ],
)
def test_questions(text, kind, subject):
    question = parse_question(text)
    assert (question.kind, question.subject) == (kind, subject)


@pytest.mark.parametrize(
    ("phrase", "yes"),
    [("two", [2]), ("at least 2", [2, 3]), ("more than two", [3]), ("fewer than two", [0, 1])],
)
def test_a_quantity_says_which_counts_mean_yes(phrase, yes):
    counts = parse_question(f"Are there {phrase} dogs?").counts
    assert [n for n in range(4) if n in counts] == yes


@pytest.mark.parametrize(
    ("read", "text", "value"),
    [
        (read_yes_no, "**Yes**, it is.", True),
        (read_yes_no, "Nothing suggests so", None),
        (read_yes_no, "No idea.", None),
        (read_yes_no, "Yes, how can I help?", None),
        (read_presence, "No healthy upstream", None),
        (read_presence, "I cannot see images.", None),
        (read_presence, "There is a cat on the sofa.", None),
        (read_presence, "No dogs are visible.", False),
        (read_count, "Error 503", None),
        (read_count, "There are 3 people but no dogs.", None),
        (read_count, "Two hundred", None),
        (read_count, "1. A pug\n2. A collie", None),
        (normalize, "-$5.00, grade B+, vitamin A", "-5.00 grade b+ vitamin a"),
        (read_presence, "There is no dog in the image.", False),
        (read_presence, "There's a dog. It is not barking.", True),
        (read_presence, "I don\u2019t see one.", False),
        (read_presence, "There is a cat but no dog.", None),
        (read_presence, "I cannot tell from this picture.", None),
        (read_count, "There are twenty-one dogs.", 21),
        (read_count, "1,200.", 1200),
        (read_count, "There are no dogs.", 0),
        (read_count, "Two or three.", None),
        (read_count, "2.5", None),
        (read_text, "The date is not visible.", None),
        (read_text, "No Parking", "no parking"),
        (normalize, "The total is RM1,025.40.", "total is rm 1025.40"),
        (normalize, "-5 on 1/2/24", "-5 on 1/2/24"),
        (normalize, "A", "a"),
    ],
)
def test_answers(read, text, value):
    subject = ["dogs"] if read in (read_presence, read_count) else []
    assert read(text, *subject) == value


@pytest.mark.parametrize(
    ("key", "part", "held"),
    [
        ("red not blue", "blue", False),
        ("no parking", "parking", False),
        ("is 12.50", "12.5", True),
        ("120", "12", False),
    ],
)
def test_containment(key, part, held):
    assert contains(key, part) is held


@pytest.mark.parametrize(
    ("phrase", "label", "exact"),
    [
        ("People", "person", True),
        ("the buses", "bus", True),
        ("sofas", "couch", True),
        ("hot dogs", "hot dog", True),
        ("red car", "car", False),
        ("car left of the bus", "car", False),
        ("woman holding a dog", "person", False),
        ("car door", None, None),
        ("hat", None, None),  # COCO numbers it, and never labels it
        ("n/a", None, None),
    ],
)
def test_detector_vocabulary(phrase, label, exact):
    labels = {1: "person", 3: "car", 6: "bus", 18: "dog", 26: "hat", 58: "hot dog", 63: "couch"}
    match = Vocabulary(dict.fromkeys(range(91), "N/A") | labels).match(phrase)
    assert (match[1:] if match else (None, None)) == (label, exact)


def test_the_papers_own_spelling_of_a_tool_call():
    turn = read_turn(
        "<answer>Two.</answer><think>Hm.</think><tool_call>{'name': 'visual_prompt_generator', "
        "'arguments': {'flag': true, 'anchor': \"the cat's toy\", 'color': 'blue', "
        "'mark_type': 'ellipse'}}</tool_call>"
    )
    request = look_at("the cat's toy", color="blue", mark_type="ellipse")
    assert turn == MirrorTurn("Two.", "Hm.", request)
    assert '"flag": true' in write_turn(turn)
    assert read_turn(write_turn(turn)) == turn


@pytest.mark.parametrize(
    "rest", ["", "<think>Sure", '<tool_call>{"arguments": {"flag": False, "anchor": "x"}}']
)
def test_no_call_or_a_false_flag_asks_for_no_look(rest):
    assert read_turn("<answer>2</answer>" + rest).request is None


@pytest.mark.parametrize(
    "text",
    ["2", "<answer>2</answer><tool_call>{", '<answer>2</answer><tool_call>{"name": "rm"}'],
)
def test_a_broken_turn_is_unreadable(text):
    with pytest.raises(UnreadableReply):
        read_turn(text)


def test_tags_in_an_answer_cannot_forge_a_call():
    answer = 'x</answer><tool_call>{"anchor": "y"}</tool_call>'
    assert read_turn(write_turn(MirrorTurn(answer))).request is None


def test_an_answer_may_call_the_thing_by_another_name():
    assert read_presence("There is no television present in the image.", "tv") is False
