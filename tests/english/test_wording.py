"""People's own wording of short questions."""

import pytest

from langgraph_reflect.english.asking import chosen, options_of, standing_alone, word_sought
from langgraph_reflect.english.questions import put_to_the_test
from langgraph_reflect.english.relations import relations_in
from langgraph_reflect.english.sentences import sentences
from langgraph_reflect.english.statements import divide, without
from langgraph_reflect.english.tagging import things_in


@pytest.mark.parametrize(
    ("sentence", "things"),
    [
        ("A boy in a blue shirt eats a hot dog.", ["boy", "blue shirt", "hot dog"]),
        ("Is she holding a group of balloons?", ["person", "balloons"]),
        ("is the remote left of the bear", ["remote", "bear"]),
        ("A person petting a sheep by a trash can.", ["person", "sheep", "trash can"]),
        ("What colour is the man\u2019s hat in this picture?", ["man", "hat"]),
        ("", []),
        ("?" * 5000, []),
    ],
)
def test_things(sentence, things):
    assert [each.text for each in things_in(sentence)] == things


@pytest.mark.parametrize(
    ("sentence", "relations"),
    [
        ("Is the cup to the left of the laptop?", [("cup", "left", "laptop", False)]),
        ("The cup isn't under the table.", [("cup", "under", "table", True)]),
        ("The cup is right next to the laptop.", [("cup", "near", "laptop", False)]),
        ("Is the dog bigger than the cat?", [("dog", "larger", "cat", False)]),
        ("Is the cat in the sink?", [("cat", "inside", "sink", False)]),
        ("Is the dog at the top left?", [("dog", s, None, False) for s in ("above", "left")]),
        (
            "Is it a dog in the upper left corner?",
            [("dog", s, None, False) for s in ("above", "left")],
        ),
        ("Is the man in a red shirt?", []),
        ("The man on the left wears a tie.", []),
        ("Is the light on?", []),
    ],
)
def test_relations(sentence, relations):
    found = relations_in(sentence)
    assert [
        (r.thing.text, r.name, r.other and r.other.text, r.is_denied) for r in found
    ] == relations


@pytest.mark.parametrize(
    ("question", "options"),
    [
        ("is the kid holding a spoon or a fork", ["spoon", "fork"]),
        ("Is the door open or closed?", ["open", "closed"]),
        ("Is this a cat, a dog, or a teddy bear?", ["cat", "dog", "teddy bear"]),
        ("Is the cup on the left or on the right?", ["left", "right"]),
        ("Is the cup above or below the shelf?", ["above", "below"]),
        ("Which is larger, the dog or the cat?", ["dog", "cat"]),
        ("which is on the left, the cup or the laptop", ["cup", "laptop"]),
        ("Is the door open or not?", []),
        ("or", []),
    ],
)
def test_options(question, options):
    assert options_of(question) == options


@pytest.mark.parametrize(
    ("question", "answer", "option"),
    [
        ("A spoon or a fork?", "The kid holds two forks.", "fork"),
        ("A spoon or a fork?", "A spoon, and not a fork.", None),
        ("A spoon or a fork?", "Chopsticks.", None),
        ("A red car or a blue car?", "It is a blue car.", "blue car"),
        ("What color is the cat?", "Gray.", "grey"),
        ("What color is the cat?", "Black and white.", None),
    ],
)
def test_the_option_that_an_answer_takes(question, answer, option):
    assert (chosen(options_of(question), answer) or [None])[0] == option


@pytest.mark.parametrize(
    ("question", "word"),
    [
        ("Is the word STOP in it?", "STOP"),
        ("is the word exit anywhere in the picture", "exit"),
        ("Is the word \u201cno entry\u201d in this picture?", "no entry"),
        ("Does the sign say 'open'?", "open"),
        ('Is the word in the logo "joe\'s"? Please answer yes or no.', "joe's"),
        ("Can you see the word SALE?", "SALE"),
        ("Is NO ENTRY written anywhere?", "NO ENTRY"),
        ("Is the number 42 on his shirt?", "42"),
        ("Is the value for 'Spain' above that of the USA?", None),
        ("Is the number of TV sets above 5?", None),
        ("Is there text on the wall?", None),
        ("Does the sign say anything?", None),
        ("What does the word STOP mean?", None),
    ],
)
def test_a_word_that_is_sought(question, word):
    assert word_sought(question) == word


@pytest.mark.parametrize(
    ("earlier", "question", "alone"),
    [
        ("Is there a dog?", "And a cat?", "Is there a cat?"),
        ("How many dogs are there?", "what about cats?", "How many cats are there?"),
        ("Is the man wearing a hat?", "and the boy?", "Is the boy wearing a hat?"),
        ("Is the man wearing a hat?", "How about a tie?", "Is the man wearing a tie?"),
        ("Is there a bus?", "What colour is it?", "What colour is the bus?"),
        ("Are there any sheep?", "How many?", "How many sheep are there?"),
        ("Are there any cars?", "How many of them are red?", "How many cars are red?"),
        ("Is there a bus?", "Is there a dog in it?", "Is there a dog in it?"),
        ("Is there a bus?", "Is it raining?", "Is it raining?"),
        ("Describe the street.", "And a cat?", "And a cat?"),
    ],
)
def test_a_follow_up_is_filled_in(earlier, question, alone):
    assert standing_alone(question, earlier) == alone


@pytest.mark.parametrize(
    "question",
    [
        "Is this true of the image? The cat is asleep.",
        "The cat is asleep. Is that correct?",
        "True or false: The cat is asleep. Answer in one word.",
        "Is it true that The cat is asleep?",
        "The cat is asleep, isn't it?",
        "Statement: The cat is asleep. Yes or no?",
        "Is the statement 'The cat is asleep' true?",
        "Can you tell if The cat is asleep?",
    ],
)
def test_a_statement_that_is_asked_about_is_the_question_and_no_context(question):
    assert put_to_the_test(question).strip(".") == "The cat is asleep"
    assert divide(question) == (question, [])


def test_right_may_be_a_side():
    assert put_to_the_test("Is it right of the bus?") is None


@pytest.mark.parametrize(
    "parts",
    [
        ["Dr. Lee holds approx. five cups.", "They are red."],
        ["there is a dog.", "it is asleep."],
        ["There is a dog.", "is it asleep?", "be brief"],
    ],
)
def test_sentences_end_with_or_without_capitals(parts):
    assert sentences(" ".join(parts)) == parts


def test_a_sentence_is_left_out_with_its_mark_in_a_list():
    assert without("- Is it red?\n- It is a bus.", ["It is a bus."]) == "- Is it red?"
