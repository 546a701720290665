"""ReflectV: a student answers, a teacher doubts, and the dialogues that end well are kept."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random
from typing import Any

from langgraph.graph import END, START, StateGraph
from typing_extensions import TypedDict

from langgraph_reflect.english.answers import plain_answer
from langgraph_reflect.graphs.looks.tuned import dialogue, opening
from langgraph_reflect.graphs.looks.visual_prompts import VisualPromptGenerator, marked_turn
from langgraph_reflect.graphs.mirror.format import CLOSE_UPS, MirrorTurn, write_answer, write_turn
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.astray import RandomGrounder
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Step, new_step
from langgraph_reflect.training.data.examples import Example, Made, example, made
from langgraph_reflect.training.data.lessons import Lesson
from langgraph_reflect.training.data.teachers import FULL_MARKS, Review, Teacher

_NO_LOOK = "I need no other look."
_YES, _NO = plain_answer("yes"), plain_answer("no")
_OPPOSITE = {_YES: _NO, _NO: _YES}
_WRONG_MARK = "dismiss a wrong mark", "The marks are wrong."
_MISSING_MARK = "answer despite a missing mark", "The tool missed it."


class _Chain(TypedDict):
    answers: list[str]
    reviews: list[Review]
    thoughts: list[str]
    """One of each for every turn."""
    looks: list[Step]
    failure: str | None
    dismissed: str | None
    """If the last look misled, the task of the turn that says so."""


@dataclass(frozen=True)
class ReflectV:
    teacher: Teacher
    tool: VisualPromptGenerator
    prompts: Prompts
    student: Chat | None = None
    """Revises after each look. Without one, the revision is the right answer."""
    rho: float = 0.75
    """The share of dialogues that have more than one turn."""
    max_rounds: int = 3
    wrong_marks: float = 0
    """The share of searches that rightly found nothing which are also shown a mark at random."""
    close_ups: bool = False

    @property
    def formats(self) -> Sequence[str]:
        return ("mirror", CLOSE_UPS) if self.close_ups else ("mirror",)

    def make(self, lesson: Lesson, images: ImageStore) -> Made:
        if not lesson.images:
            return made(filtered="there is no picture")
        draft = lesson.plain(lesson.report["draft"]) or "(none)"
        start = _Chain(
            answers=[draft], reviews=[], thoughts=[], looks=[], failure=None, dismissed=None
        )
        chain = self._graph(lesson, images).invoke(start)
        opened = opening(lesson.conversation, self.prompts)
        said = write_turn(MirrorTurn(lesson.right, _NO_LOOK))
        alone = example(images, "answer at once", opened, said, lesson.answers)
        if failure := chain["failure"] or _fault(lesson, chain):
            return made(alone, filtered=f"collapsed to one turn: {failure}")
        turns = [self._turn(lesson, chain, images, n) for n in range(len(chain["answers"]))]
        if not lesson.accepts(draft):  # or a first answer is only ever learnt where it was right
            first = write_answer(lesson.right)
            turns.append(example(images, "answer first", opened, first, lesson.answers, ends=False))
        misled = self._misled(lesson, chain, images)
        twins = [twin for each in (chain, *misled) for twin in self._twin(lesson, each)]
        turns += [
            self._turn(lesson, each, images, len(each["looks"])) for each in (*misled, *twins)
        ]
        return made(*turns, instead=[alone])

    def mix(self, made: Sequence[Made]) -> None:
        shuffled = [each for each in made if each["examples"]]
        Random(0).shuffle(shuffled)
        long = [each for each in shuffled if each["instead"]]
        short = [each for each in shuffled if not each["instead"]]
        # Those whose draft was right teach the least, so they are the first to collapse.
        long.sort(key=lambda each: each["examples"][0]["task"] == "doubt a wrong answer")
        for each in long[: max(len(long) - round(self.rho * len(shuffled)), 0)]:
            each["examples"] = each["instead"]
            each["filtered"].append("collapsed to one turn: for the mix")
        wanted = round(len(long) * (1 - self.rho) / self.rho) if long and self.rho else len(short)
        for each in short[wanted:]:
            each["examples"] = []
            each["filtered"].append("one turn, and left out for the mix")

    def _graph(self, lesson: Lesson, images: ImageStore) -> Any:
        def teach(chain: _Chain) -> dict[str, Any]:
            review = self.teacher.review(lesson, chain["answers"][-1], chain["looks"])
            return {"reviews": [*chain["reviews"], review]}

        def first_person(chain: _Chain) -> dict[str, Any]:
            thought = self.teacher.first_person(chain["reviews"][-1].feedback)
            return {"thoughts": [*chain["thoughts"], thought]}

        def wants_a_look(chain: _Chain) -> str:
            review, left = chain["reviews"][-1], self.max_rounds - len(chain["looks"])
            return "mark" if review.request and review.score < FULL_MARKS and left else END

        def mark(chain: _Chain) -> dict[str, Any]:
            step = new_step(len(chain["answers"]), "tuned", chain["thoughts"][-1], lesson.question)
            step["request"] = chain["reviews"][-1].request
            self.tool.look(step, lesson.pictures, images.put)
            return {"looks": [*chain["looks"], step]}

        def check_mark(chain: _Chain) -> dict[str, Any]:
            step = chain["looks"][-1]
            if step["grounding"] not in ("found", "absent"):
                return {"failure": "no grounder could look"}
            shown = marked_turn(images.get, step, self.prompts)
            if self.teacher.accepts_mark(lesson, step, shown):
                return {}
            return {**_dismissed(lesson, chain)}

        def after_the_mark(chain: _Chain) -> str:
            return END if chain["failure"] or chain["dismissed"] else "answer"

        def answer(chain: _Chain) -> dict[str, Any]:
            *earlier, step = chain["looks"]
            said = lesson.right
            if self.student:
                *marked, legend = marked_turn(images.get, step, self.prompts).parts
                again = self.prompts.brief.format(question=lesson.question)
                told = Turn("user", [*marked, legend, chain["reviews"][-1].feedback, again])
                turns = [*lesson.conversation, Turn("assistant", [chain["answers"][-1]]), told]
                said = lesson.plain(self.student.converse("revise", turns).text) or "(none)"
            looks = [*earlier, {**step, "answer": said}]
            return {"answers": [*chain["answers"], said], "looks": looks}

        graph = StateGraph(_Chain)
        for node in (teach, first_person, mark, check_mark, answer):
            graph.add_node(node.__name__, node)  # type: ignore[call-overload]
        graph.add_edge(START, "teach").add_edge("teach", "first_person")
        graph.add_conditional_edges("first_person", wants_a_look, ["mark", END])
        graph.add_edge("mark", "check_mark").add_edge("answer", "teach")
        graph.add_conditional_edges("check_mark", after_the_mark, ["answer", END])
        return graph.compile()

    def _misled(self, lesson: Lesson, chain: _Chain, images: ImageStore) -> list[_Chain]:
        """The same dialogue, with a mark where there is nothing to mark."""
        step = chain["looks"][0]
        is_absent = step["grounding"] == "absent" and not chain["dismissed"]
        if not is_absent or lesson.random("mark").random() >= self.wrong_marks:
            return []
        step = deepcopy(step)
        astray = RandomGrounder(by_phrase=False)
        replace(self.tool, grounder=astray, tiles=astray).look(step, lesson.pictures, images.put)
        begun: _Chain = {**chain, "looks": [step]}
        begun["answers"], begun["thoughts"] = chain["answers"][:1], chain["thoughts"][:1]
        return [_dismissed(lesson, begun)]

    def _twin(self, lesson: Lesson, chain: _Chain) -> list[_Chain]:
        """The same marks after the opposite first answer, so that only the marks tell the last.

        Wrong marks mostly follow a no, so a model would otherwise dismiss any mark after its no.
        """
        (first, *answers), (thought, *thoughts) = chain["answers"], chain["thoughts"]
        step, *later = chain["looks"]
        if not (self.wrong_marks and step["regions"] and (opposite := _OPPOSITE.get(first))):
            return []
        if (review := self.teacher.review(lesson, opposite, [])).request:
            thought = self.teacher.first_person(review.feedback)
        twin: _Chain = {**chain, "looks": [{**step, "critique": thought}, *later]}
        twin["answers"], twin["thoughts"] = [opposite, *answers], [thought, *thoughts]
        return [twin]

    def _turn(self, lesson: Lesson, chain: _Chain, images: ImageStore, n: int) -> Example:
        """After `n` looks. A wrong answer is a prefill, so that only its doubt is learnt."""
        opened, looks = opening(lesson.conversation, self.prompts), chain["looks"]
        own = dict(zip(lesson.images, lesson.pictures, strict=True))

        def picture(sha256: str) -> Picture:
            return own.get(sha256) or images.get(sha256)

        draft, answer = chain["answers"][0], chain["answers"][n]
        turns = dialogue(opened, draft, looks[:n], picture, self.prompts, self.close_ups)
        request = looks[n]["request"] if n < len(looks) else None
        said = write_turn(MirrorTurn(answer, chain["thoughts"][n], request))
        if lesson.accepts(answer):
            task = "answer after a look" if n else "answer and doubt"
            task = (n == len(looks) and chain["dismissed"]) or task
            return example(images, task, turns, said, lesson.answers)
        given = write_answer(answer)
        turns.append(Turn("assistant", [given]))
        return example(images, "doubt a wrong answer", turns, said[len(given) :])


def _dismissed(lesson: Lesson, chain: _Chain) -> _Chain:
    """It ends on the right answer, and says that the tool was wrong."""
    *earlier, step = chain["looks"]
    task, thought = _WRONG_MARK if step["regions"] else _MISSING_MARK
    return {
        **chain,
        "answers": [*chain["answers"], lesson.right],
        "reviews": [*chain["reviews"], Review(FULL_MARKS, thought, None)],
        "thoughts": [*chain["thoughts"], thought],
        "looks": [*earlier, {**step, "answer": lesson.right}],
        "dismissed": task,
    }


def _fault(lesson: Lesson, chain: _Chain) -> str | None:
    scores = [review.score for review in chain["reviews"]]
    if not chain["looks"]:
        return "no look was asked for"
    if scores[-1] != FULL_MARKS or any(a >= b for a, b in pairwise(scores)):
        return "the scores do not rise to 10"
    return None if lesson.accepts(chain["answers"][-1]) else "the last answer is wrong"
