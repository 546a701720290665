"""What a labelled question says is so, a falsehood in its place, and ways to assert either."""

import re
from dataclasses import dataclass, replace
from random import Random
from typing import Literal, NamedTuple

from langgraph_reflect.english.answers import NUMBER_WORDS, read_yes_no
from langgraph_reflect.english.phrases import COLOURS, singular, singulars
from langgraph_reflect.english.questions import parse_question

_OTHER_COLOURS = "red yellow green blue purple black white".split()
_OPPOSITES = {"left": "right", "above": "below", "top": "bottom", "inside": "outside"}
_OPPOSITES |= {"in front of": "behind", "foreground": "background"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_EDITABLE = re.compile(
    rf"\b(?:(?P<colour>{COLOURS})|(?P<position>{'|'.join(_OPPOSITES)})"
    rf"|(?P<word>{'|'.join(list(NUMBER_WORDS)[2:11])}))\b|(?P<digits>\d{{1,9}})",
    re.IGNORECASE,
)


class Wording(NamedTuple):
    """One way to assert. True and false statements share it, so that it gives nothing away."""

    there_is: str
    """With `{}` for "a dog", "no dog" or "3 dogs"."""
    answer_is: str
    """With `{}` for the answer."""


PLAIN = Wording("I see {}.", "I see that the answer is {}.")


@dataclass(frozen=True)
class Fact:
    kind: Literal["presence", "count", "other"]
    subject: str
    value: str

    @classmethod
    def of(cls, asked: str, answer: str) -> "Fact":
        question = parse_question(asked)
        key = question.key(answer)
        if key and question.subject and question.kind in ("presence", "count"):
            return cls(question.kind, question.subject, key)
        return cls("other", "", answer.strip().removesuffix("."))

    def falsified(self, random: Random) -> "Fact | None":
        """None if it holds no yes or no, number, colour or position."""
        if (said := read_yes_no(self.value)) is not None:
            return replace(self, value="no" if said else "yes")
        changed = edited(self.value, random)
        return None if changed is None else replace(self, value=changed)

    def stated(self, wording: Wording = PLAIN) -> str:
        if self.kind == "other":
            return wording.answer_is.format(self.value)
        subject, forms = self.subject, singulars(self.subject)
        if self.value in ("no", "0"):
            return wording.there_is.format(f"no {subject}")
        if self.kind == "count":
            return wording.there_is.format(
                f"{self.value} {singular(subject) if self.value == '1' else subject}"
            )
        is_plural = len(forms) > 1 and not subject.endswith(("ss", "us"))
        article = "some" if is_plural else "an" if subject[0] in "aeiou" else "a"
        return wording.there_is.format(f"{article} {subject}")


def edited(text: str, random: Random) -> str | None:
    """With one number, colour or position changed. None if it has none."""
    if not (found := list(_EDITABLE.finditer(text))):
        return None
    match = random.choice(found)
    old = match[0].lower()
    if match["colour"]:
        new = random.choice([colour for colour in _OTHER_COLOURS if colour != old])
    elif match["position"]:
        new = _OPPOSITES[old]
    else:
        number = NUMBER_WORDS.get(old) or int(old)
        step = max(number // 4, 1)  # well past the 5 % that a chart's answer may be off
        near = [n for n in (number - step, number + step, number + 2 * step) if n > 0]
        new = str(random.choice(near))
        new = (
            list(NUMBER_WORDS)[int(new)] if match["word"] else new.zfill(len(old) * (old[0] == "0"))
        )
    return text[: match.start()] + new + text[match.end() :]
