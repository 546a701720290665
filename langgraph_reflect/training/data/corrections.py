"""CIMR's corrections: a wrong response, the feedback on it, and the right response."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from langgraph_reflect.english.instructions import checks_of
from langgraph_reflect.english.statements import Check
from langgraph_reflect.environments.protocol import observed
from langgraph_reflect.environments.tabletop import Tabletop
from langgraph_reflect.evaluation.tabletop import table_named
from langgraph_reflect.graphs.cimr.attempts import context_of, faults_of, retry_turns
from langgraph_reflect.graphs.cimr.feedback import check_turn, feedback_from
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Step, new_step
from langgraph_reflect.training.data.examples import Example, Made, example, made
from langgraph_reflect.training.data.lessons import Lesson

Attempt = tuple[Step, list[Picture]]
"""With what the environment then showed."""


@dataclass(frozen=True)
class Corrections:
    prompts: Prompts
    mistakes: int = 2
    """For each tabletop task. Where fewer were logged, the simulator adds some."""
    formats = ("cimr",)

    def make(self, lesson: Lesson, images: ImageStore) -> Made:
        acted = [step for step in lesson.report["steps"] if step.get("acted")]
        if not acted:
            return made(filtered="nothing was carried out")
        found = [example(images, "respond", lesson.conversation, lesson.right, lesson.answers)]
        if lesson.label.task:
            attempts, checks = self._replayed(lesson, acted, images)
            found += [*self._other_tasks(lesson, images), *checks]
        else:
            wrong = [step for step in acted if not lesson.accepts(step["answer"] or "")]
            attempts = [(step, [*map(lesson.store.get, step["pictures"])]) for step in wrong]
        steps = [step for step, _ in attempts]
        for n, (step, seen) in enumerate(attempts, 1):
            told: Step = {**step, "context": context_of(steps[:n])}
            turns = [*lesson.conversation, *retry_turns(told, seen, lesson.question, self.prompts)]
            found.append(example(images, "refine", turns, lesson.right, lesson.answers))
        return made(*found)

    def mix(self, made: Sequence[Made]) -> None:
        """Every task gives the same kinds of example, so there is nothing to balance."""

    def _other_tasks(self, lesson: Lesson, images: ImageStore) -> Iterator[Example]:
        """With one task a scene, a model can learn a scene's answer without reading the task."""
        assert lesson.label.task
        for asked, right in table_named(lesson.label.task).other_tasks():
            turn = Turn("user", [*lesson.pictures, asked])
            yield example(images, "respond to another task", [turn], right, [right])

    def _replayed(
        self, lesson: Lesson, acted: Sequence[Step], images: ImageStore
    ) -> tuple[list[Attempt], list[Example]]:
        """The logged feedback is an untuned model's, so the simulator gives the true one."""
        assert lesson.label.task
        table, random = table_named(lesson.label.task), lesson.random()
        logged = [step["answer"] or "" for step in acted]
        tempting = random.sample(table.mistakes(), len(table.mistakes()))
        wrong = [each for each in dict.fromkeys([*logged, *tempting]) if not table.accepts(each)]
        wrong = random.sample(wrong[: self.mistakes], len(wrong[: self.mistakes]))
        attempts, checks = [], []
        for number, response in enumerate([*wrong, lesson.right], 1):
            picture, text = observed(table.act(response), "never")
            assert picture is not None
            step = new_step(number, "small", "", lesson.question)
            step |= {"answer": response, "observation": text or None, "feedback": []}
            for check, truth in _true_replies(table, response):
                step["feedback"].append(feedback_from("observation", check, Reply(truth)))
                if number == 1 or table.succeeded:  # as many failures as successes
                    turn = check_turn(check, [picture], self.prompts)
                    checks.append(example(images, "observe", [turn], truth))
            step["critique"] = faults_of(step)
            attempts.append((step, [picture]))
        return attempts[:-1], checks


def _true_replies(table: Tabletop, response: str) -> Iterator[tuple[Check, str]]:
    held = table.held()
    qualities = (held.shape, "large" if held.large else "small") if held else ()
    for check in checks_of(table.instruction, response):
        if table.family == "counting":
            yield check, table.solution
        elif table.family == "placement":
            yield check, "Yes." if table.succeeded else "No."
        elif check.expected == "yes":
            yield check, "Yes." if check.question.strip("?").split()[-1] in qualities else "No."
        else:
            yield check, f"{held.colour.capitalize()}." if held else "None."
