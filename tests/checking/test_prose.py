"""Prose that is split by grammar, with no model."""

import pytest

from langgraph_reflect import check
from langgraph_reflect.checking.split import prose_claims
from langgraph_reflect.models import Grounding
from langgraph_reflect.verifiers import Finding
from tests.support.fakes import scene


class Detector:
    """It finds one of everything but these."""

    def __init__(self, *absent):
        self.absent = absent

    def ground(self, picture, phrase):
        if phrase in self.absent:
            return Grounding("absent", "fake", exact=True, score=0.1, count=0)
        return Grounding("found", "fake", [picture.region(phrase, (1, 1, 9, 9), 0.9)], True, 0.9, 1)


@pytest.mark.parametrize(
    ("draft", "absent", "answer"),
    [
        (
            "A cup, a bowl and a spoon are on the table.",
            "bowl",
            "A cup and a spoon are on the table.",
        ),
        ("A cup and a bowl sit on the table.", "cup", "A bowl sits on the table."),
        ("There are a dog and a cat on the sofa.", "dog", "There is a cat on the sofa."),
        ("There is a dog and a few cats.", "dog", "There are a few cats."),
        ("There is a dog, a cat, and a bird.", "bird", "There is a dog and a cat."),
        (
            "The table holds plates, cups, forks, and knives.",
            "cups knives",
            "The table holds plates and forks.",
        ),
        ("It has a **sink**, an **oven** and a fridge.", "oven", "It has a **sink** and a fridge."),
        ("He has several items, including a cup and a fork.", "cup fork", "He has several items."),
        ("A man sits on a bench and a dog lies nearby.", "dog", "A man sits on a bench."),
        ("A man sits on a bench and a dog lies nearby.", "bench", "A dog lies nearby."),
        ("They hold the scissors and guide the paper. It is wet.", "scissors", "It is wet."),
        (
            "There are lights on the walls and a TV in the corner.",
            "tv",
            "There are lights on the walls.",
        ),
        ("The man has a cat and pays for a pizza. It is wet.", "cat", "It is wet."),
        (
            "The street has a line of parked cars and a few people.",
            "cars",
            "The street has a few people.",
        ),
        (
            "Two men play, one catching the ball and the other sliding. It is wet.",
            "ball",
            "It is wet.",
        ),
        ("It shows a playful and curious dog exploring. It is wet.", "dog", "It is wet."),
        ("There is a black and white cat and a dog.", "cat", "There is a dog."),
        (
            "There is a teddy bear and a cup. The bear is brown.",
            "bear cup",
            "There is a teddy bear. The bear is brown.",
        ),
        ("The cart is being pulled by a horse. It is wet.", "horse", "It is wet."),
        ("A book lies open, suggesting that the child reads.", "child", "A book lies open."),
        (
            "There are chairs in the room, one near the bed and another further away.",
            "bed",
            "There are chairs in the room.",
        ),
        ("The man is also sitting on a bench. It is wet.", "bench", "It is wet."),
        ("It shows a horse and cart. It is wet.", "horse", "It is wet."),
        ("The dog on the bench is brown.", "bench", "The dog is brown."),
        ("Next to the dog, a man reads a book.", "dog", "A man reads a book."),
        ("A woman, who holds an umbrella, walks by.", "umbrella", "A woman walks by."),
        ("A woman holding an umbrella walks by.", "umbrella", "A woman walks by."),
        (
            "The dog is on the sofa, with its head resting on a book.",
            "book",
            "The dog is on the sofa.",
        ),
        (
            "Things:\n- A cup\n- A bowl\n- A spoon\n\nThat is all.",
            "bowl",
            "Things:\n- A cup\n- A spoon\n\nThat is all.",
        ),
        (
            "A man walks.  A dog barks.\n\nA cat sleeps. A bird sings. ",
            "dog cat",
            "A man walks.\n\nA bird sings. ",
        ),
    ],
)
def test_a_list_item_or_a_clause_goes_before_a_sentence(draft, absent, answer):
    report = check(scene(), draft, grounder=Detector(*absent.split()), cut=True)
    assert (report["answer"], report["doubts"]) == (answer, [])


def test_a_table_is_cut_only_if_the_detector_came_nowhere_near_one():
    class Detector:
        def __init__(self, near):
            self.near = near

        def ground(self, picture, phrase):
            missed = picture.region(phrase, picture.bounds, 0.1) if self.near else None
            return Grounding("absent", "fixed", [], False, 0.1, near_miss=missed)

    draft = "It is sunny. There is a table."
    answers = [check(scene(), draft, grounder=Detector(near), cut=True) for near in (True, False)]
    assert [each["answer"] for each in answers] == [draft, "It is sunny."]


def test_a_detector_alone_only_doubts_and_never_empties_an_answer():
    for draft, cut in ("A dog and a cat.", False), ("A dog.", True):
        report = check(scene(), draft, grounder=Detector("dog"), cut=cut)
        assert (report["answer"], report["status"], report["doubts"]) == (draft, "unsure", ["c1"])


@pytest.mark.parametrize(
    ("draft", "status"),
    [
        ("There is a dog and a cat.", "confirmed"),
        ("The dog is purple.", "unsure"),
        ("It rains.", "skipped"),
    ],
)
def test_a_sentence_is_confirmed_only_if_all_that_it_says_was_checked(draft, status):
    assert check(scene(), draft, grounder=Detector())["status"] == status


@pytest.mark.parametrize(
    ("draft", "mentions"),
    [
        ("A bus stop, a train station and a hot dog.", ["hot dog"]),
        ("There is no dog, but a cat sleeps.", ["cat"]),
        ("She is waiting for a bus. Her dog's lead is red.", ["dog"]),
        ("An orange and white cat eats an orange.", ["cat", "orange"]),
        ("He throws a Frisbee under Apple's logo.", ["Frisbee"]),
        ("A man in a suit and tie, flying a blue kite together.", ["man", "tie", "kite"]),
        ("They train dogs in a remote area.", ["dogs"]),
    ],
)
def test_a_mention_is_a_thing_that_is_said_to_be_there(draft, mentions):
    assert [each.value for each in prose_claims("", draft) if each.kind == "mention"] == mentions


@pytest.mark.parametrize(
    ("draft", "count", "answer"),
    [
        ("Two dogs sit on a sofa.", 1, "One dog sits on a sofa."),
        ("There are two black dogs here.", 1, "There is one black dog here."),
        ("I see 3 dogs.", 12, "I see 12 dogs."),
        ("There are two other dogs.", 5, "There are two other dogs."),
        ("There are at least two dogs.", 5, "There are at least two dogs."),
    ],
)
def test_a_count_is_replaced_and_its_words_agree(draft, count, answer):
    def counter(claims, scene):
        return [
            Finding(each.id, False, count, decisive=True) for each in claims if each.kind == "count"
        ]

    assert check(scene(), draft, verifiers=[counter])["answer"] == answer


def test_an_answer_takes_with_it_only_the_sentences_that_go_on_about_it():
    def sure(claims, scene):
        yield Finding(claims[0].id, False, False, decisive=True)

    draft = "Yes, there is a dog. It is brown. The sky is blue."
    assert (
        check(scene(), draft, question="Is there a dog?", verifiers=[sure])["answer"]
        == "No. The sky is blue."
    )
