"""How often CIMR's feedback names the field that a scripted agent got wrong, in a real browser."""

import argparse
import json
from collections import Counter
from random import Random

from langgraph_reflect import create_cimr, image_message
from langgraph_reflect.environments import Form
from langgraph_reflect.testing import ScriptedModel

_WORDS = (
    "amber birch canal delta ember fjord granite harbour island juniper kestrel lantern meadow "
    "north orchard pebble quarry river summit timber upland valley willow yarrow"
).split()
LABELS = ("Company", "Street", "City", "Email", "Phone", "Order number", "Delivery date", "Amount")


def values_for(random: Random) -> dict[str, str]:
    a, b, c, d, e = (word.title() for word in random.sample(_WORDS, 5))
    number = random.randint
    values = (
        f"{a} {b} Ltd",
        f"{number(1, 240)} {c} Road",
        f"{d}ton",
        f"{e.lower()}@example.org",
        f"020 7946 0{number(100, 999)}",
        f"{random.choice(['PO', 'SO', 'RX'])}-{number(10000, 99999)}",
        f"{number(2024, 2028)}-{number(1, 12):02}-{number(1, 28):02}",
        f"{number(500, 250000) / 100:.2f}",
    )
    return dict(zip(LABELS, values, strict=True))


def slipped(values: dict[str, str], slip: str, random: Random) -> dict[str, str]:
    label, other = random.sample(LABELS, 2)
    value = values[label]
    at = random.choice([n for n, each in enumerate(value) if each.isalnum()])
    alike = "0123456789" if value[at].isdecimal() else "abcdefghijklmnopqrstuvwxyz"
    another = random.choice(alike.replace(value[at].lower(), ""))
    changes = {
        "wrong key": {label: value[:at] + another + value[at + 1 :]},
        "dropped key": {label: value[:at] + value[at + 1 :]},
        "doubled key": {label: value[: at + 1] + value[at:]},
        "left empty": {label: ""},
        "swapped": {label: values[other], other: value},
    }
    return values | changes[slip]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--forms", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    random, counts = Random(args.seed), Counter[str]()
    slips = ("wrong key", "dropped key", "doubled key", "left empty", "swapped")
    with Form(LABELS) as form:
        blank = form.picture
        for number in range(args.forms):
            values, slip = values_for(random), slips[number % len(slips)]
            typed = slipped(values, slip, random)
            agent = ScriptedModel([json.dumps(typed)])
            graph = create_cimr(agent, environment=form, verifiers=["text"], max_rounds=1).compile()
            asked = image_message(blank, f"Fill in the form: {json.dumps(values)}")
            [step] = graph.invoke({"messages": [asked]})["reflection"]["steps"]
            pairs = zip(LABELS, step["feedback"], strict=True)
            named = {label for label, feedback in pairs if feedback["met"] is False}
            wrong = {label for label in LABELS if typed[label] != values[label]}
            counts.update({slip: 1, f"{slip} named": wrong <= named, "exactly": wrong == named})
            counts.update(right=len(LABELS) - len(wrong), blamed=len(named - wrong))
            if wrong != named:
                print(f"{slip}: {[(values[each], typed[each]) for each in wrong ^ named]}")
    for slip in slips:
        print(f"{slip}: named in {counts[f'{slip} named']} of {counts[slip]}")
    print(f"exactly the wrong fields in {counts['exactly']} of {args.forms} forms")
    print(f"right fields blamed: {counts['blamed']} of {counts['right']}")


if __name__ == "__main__":
    main()
