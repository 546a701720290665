"""A passage's number supports a draft's only with its unit, and of the same thing."""

from types import SimpleNamespace

import pytest

from langgraph_reflect.graphs.mr2ag.facts import ExtractedFacts
from langgraph_reflect.graphs.mr2ag.product import product
from langgraph_reflect.models.text import Extracted

BOTH = "They weigh 30 kg and live 12 years."
SEXES = "Males weigh 30 kg, and females 12 kg."
TOWER = "The tower was built in 1889 and renovated in 1950."


def judged(text, answer=None):
    passage = {"entry": "otter", "title": "Sea otter", "text": text, "answer": answer}
    return passage | {"relevance": 0.9, "retrieval": 1, "answer_score": None}


def finding(text, draft, marked=""):
    """On the draft's last number. The extractor answers with `marked`."""
    start = text.index(marked)
    span = Extracted(start, start + len(marked), float(bool(marked)))
    reader = ExtractedFacts(SimpleNamespace(extract=lambda *_: span))
    meter = SimpleNamespace(case={"draft": draft})
    fact = reader.listed(meter, "Is it so?")[-1]
    return reader.judged(meter, [fact], [[judged(text)]]).get(fact.id)


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (BOTH, "Weighs 30 kg.", "Weighs 12 kg."),
        (BOTH, "This animal has a lifespan of twelve years.", "It lives 12 months."),
        (BOTH, "The otter weighs about 30 kilograms.", "It weighs 30 pounds."),
        (BOTH, "It lives 12 years.", "It matures at 12 years."),
        (SEXES, "Females weigh 12 kg.", "Males weigh 12 kg."),
        (SEXES, "Males weigh 30 kg.", "Females weigh 5 kg and males weigh 12 kg."),
        ("Males weigh 30 kg. Females weigh 12 kg.", "A male weighs 30 kg.", "Males weigh 12 kg."),
        ("It is 90 cm long and 30 cm tall.", "Its height is 30 cm.", "It is 30 cm long."),
        ("It is 90 cm long by 30 cm wide.", "It is 30 cm wide.", "It is 90 cm wide."),
        ("The tail is 40 cm long.", "Its tail is 40 cm long.", "Its body is 40 cm long."),
        ("Its pups weigh 2 kg.", "A pup weighs 2 kg.", "It weighs 2 kg."),
        ("It has thirty-two teeth.", "It has 32 teeth.", "It has 2 teeth."),
        ("It has 4 legs and 2 ears.", "It has two ears.", "It has 2 legs."),
        (TOWER, "The tower was renovated in 1950.", "The tower was built in 1950."),
        (TOWER, "In 1889, the tower was built.", "The tower was renovated in 1889."),
        ("It swims at 9 km/h.", "It swims at 9 kilometres per hour.", "It swims 9 km."),
        ("It costs $5 million.", "It costs 5 million dollars.", "It costs $5."),
        ("They live 3 to 4 years.", "They live 3-4 years.", "They live 3 to 4 days."),
        ("It weighs 30kg (66 lb).", "It weighs 66 pounds.", "It weighs 66 kg."),
        ("Species: Giant; Weight: 28.0 kg.", "The giant weighs 28 kg.", "It weighs 28 g."),
        ("It does not live 9 years. It lives 12 years.", "It lives 12 years.", "It lives 9 years."),
    ],
)
def test_a_number_supports_only_its_own_fact(text, right, wrong):
    assert finding(text, right)["supports"]
    assert finding(text, wrong) is None


@pytest.mark.parametrize("draft", ["Weighs 12 kg.", "It lives 30 years and weighs 12 kilos."])
def test_the_number_in_the_same_unit_corrects_it(draft):
    found = finding(BOTH, draft, "30 kg")
    assert (found["supports"], found["value"], found["decisive"]) == (False, "30", True)
    assert finding(BOTH, "Weighs 14 kg.", "12 years") is None


@pytest.mark.parametrize(
    ("text", "answer", "draft", "status"),
    [
        (BOTH, "12", "It weighs 12 kg.", "revised"),
        (BOTH, "12", "12.", "confirmed"),
        (BOTH, "12", "Usually 12 years or so in the wild.", "confirmed"),
        (BOTH, "30", "It weighs 12 kg and lives 30 years.", "revised"),
        (SEXES, "30 kg", "Males weigh 12 kg, and females weigh 30 kg.", "revised"),
        (SEXES, "30 kg", "30 kg", "confirmed"),
        ("It has 4 legs and 2 ears.", "4", "It has 4 ears.", "revised"),
        ("It has 4 short legs.", "4", "It has four legs.", "confirmed"),
        (TOWER, "1889", "It dates from 1889.", "confirmed"),
    ],
)
def test_the_product_rule_confirms_a_number_only_of_the_same_thing(text, answer, draft, status):
    retrieval = {"needed": True, "critic": "capable", "passages": [judged(text, answer)]}
    assert product(retrieval, draft).status == status
