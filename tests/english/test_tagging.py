"""Words that are a noun in one sentence and something else in the next."""

import pytest

from langgraph_reflect.english.editing import is_english
from langgraph_reflect.english.tagging import things_in


@pytest.mark.parametrize(
    ("sentence", "things"),
    [
        ("Is there a bus stop near the sink?", "bus stop, sink"),
        ("What time does the clock show?", "clock"),
        ("Can the boy reach the watch?", "boy, watch"),
        ("The image features two bears.", "bears"),
        ("A man rides past two slides.", "man, slides"),
        ("A man and a wolf walk down a hill.", "man, wolf, hill"),
        ("A woman waits next to train tracks.", "woman, train tracks"),
        ("She bends to blow out candles.", "person, candles"),
        ("A bench can be seen behind the can.", "bench, can"),
        ("Is the cup close to the remote?", "cup, remote"),
        ("Is the orange bigger than the orange cat?", "orange, orange cat"),
        ("Is the light blue car under a light?", "light blue car, light"),
        ("Is the water calm?", "water"),
        ("A child skiing past a parked car and a drawing.", "child, parked car, drawing"),
        ("Is the man cutting bread on a cutting board?", "man, bread, cutting board"),
        ("They are all wearing sunglasses.", "sunglasses"),
        ("What's hanging on the girl's wall?", "girl, wall"),
        ("Is there a quokka by the Christmas tree?", "quokka, christmas tree"),
    ],
)
def test_neighbours_decide_what_a_word_is(sentence, things):
    assert [thing.text for thing in things_in(sentence)] == things.split(", ")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Customer billing address", True),
        ("Giraffes graze peacefully", True),
        ("Montant total hors taxes", False),
        ("Una persona con sombrero grande.", False),
    ],
)
def test_english_is_known_without_its_small_words(text, expected):
    assert is_english(text) == expected
