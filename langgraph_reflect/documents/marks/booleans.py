"""Findings on true and false: each is a single box, a Yes/No group or a signature."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from langgraph_reflect.claims import Finding
from langgraph_reflect.documents.marks.groups import Option
from langgraph_reflect.documents.marks.questions import Field, Question, agreed, under_its_parents
from langgraph_reflect.documents.marks.signatures import SIGNATURE
from langgraph_reflect.documents.marks.wording import Fit, Name, answer_in, share_of, words_of
from langgraph_reflect.values.compare import truth

_MOST_ALIKE = 20  # rows with one text, beyond which it names none of them


class _Statement(NamedTuple):
    """Something that a form says is so, or is not."""

    question: Question
    label: str
    context: str
    answer: bool | None
    is_answered: bool = True
    """False where the marks are clear and say nothing, as when neither Yes nor No is ticked."""


def findings_on_booleans(
    fields: Sequence[Field], questions: Sequence[Question]
) -> Iterator[Finding]:
    """A statement goes to the field that fits it best, and says nothing of the others."""
    statements = [statement for question in questions for statement in _statements(question)]
    fits = {f: [_fit(f.name, each) for each in statements] for f in fields if f.row is None}
    taken = [max(column) for column in zip(*fits.values(), strict=True)]
    for field, own in fits.items():
        free = [
            (fit, s) for fit, s, best in zip(own, statements, taken, strict=True) if fit == best
        ]
        best = max((fit for fit, _ in free), default=Fit())
        fitting = [statement for fit, statement in free if fit == best and best.score]
        nearest = under_its_parents(field, [statement.question for statement in fitting])
        found = [_judged(field, s, best.is_sure) for s in fitting if s.question in nearest]
        if finding := agreed(found):
            yield finding
    in_lists, rows = [field for field in fields if field.row], defaultdict(list)
    for question in questions if in_lists else ():
        for text, options in question.rows():
            rows[text].append((question, options))
    for field in in_lists:
        alike = rows[field.row or ""]
        own_row = _in_its_row(field, alike if len(alike) <= _MOST_ALIKE else [])
        if finding := agreed([_judged(field, statement, True) for statement in own_row]):
            yield finding


def _statements(question: Question) -> Iterator[_Statement]:
    group = question.group
    if question.is_yes_or_no:
        yield _answer_to(question, group.options)
        return
    may_be_bullets = len(group.options) > 1 and not (question.form.has_a_tick or group.chosen)
    for option in group.options:
        is_a_bullet = may_be_bullets or (option.mark and option.mark.is_round and not group.chosen)
        answer = None if is_a_bullet else option.is_chosen
        label = option.text if group.options[1:] else option.text or group.label
        yield _Statement(question, label, group.label, answer)


def _answer_to(question: Question, options: Sequence[Option]) -> _Statement:
    answers = {answer_in(option.text) for option in options if option.is_chosen}
    is_clear = all(option.is_chosen is not None for option in options)
    if len(options) == 1:
        answers = {options[0].is_chosen}
    answer = next(iter(answers)) if len(answers) == 1 and is_clear else None
    return _Statement(question, question.group.label, "", answer, bool(answers) or not is_clear)


def _fit(name: Name, statement: _Statement) -> Fit:
    if statement.question.group in statement.question.form.signatures:
        if not SIGNATURE.search(name.key):
            return Fit()
        whose = words_of(SIGNATURE.sub(" ", name.key)) - {"is", "has", "was"}
        label = words_of(SIGNATURE.sub(" ", statement.label))
        share = share_of(whose, label) if whose and label else 0.5
        # In `signed_before_notary`, the signature is not what is asked.
        is_sure = share == 1 or len(whose - {"present"}) <= (not label)
        return Fit(is_sure, share + share_of(words_of(name.parents), label) / 2)
    is_sure, score = name.fit(statement.label, statement.context)
    is_turned = not name.denies_as(f"{statement.label} {statement.context}")
    return Fit(is_sure and not is_turned, score)


def _in_its_row(
    field: Field, rows: Sequence[tuple[Question, list[Option]]]
) -> Iterator[_Statement]:
    """For a list's item: its row's Yes and No, or the box whose words or column name the field."""
    for question, options in rows:
        if options[1:] and question.is_yes_or_no:
            yield _answer_to(question, options)
            continue
        for option in options:
            labels = (
                label for label in (option.text, option.heading) if field.name.denies_as(label)
            )
            if any(field.name.fit(label).is_sure for label in labels):
                yield _Statement(question, option.text, "", option.is_chosen)


def _judged(field: Field, statement: _Statement, is_sure: bool) -> Finding:
    pointer, value, question = field.claim.id, field.claim.value, statement.question
    if not is_sure:
        return Finding(pointer, None, note=f"{statement.label!r} may ask something else")
    if value is None:  # an empty box may be given as null
        is_blank = not statement.is_answered or not (statement.answer or question.is_yes_or_no)
        if statement.answer is None and statement.is_answered:
            return question.finding(pointer, None)
        return question.finding(pointer, is_blank, None if is_blank else statement.answer)
    if not statement.is_answered:  # a schema that allows no null leaves only false for that
        return question.finding(pointer, False if truth(value) else None)
    if statement.answer is None or statement.answer == truth(value):
        return question.finding(pointer, None if statement.answer is None else True)
    if isinstance(value, bool):
        return question.finding(pointer, False, statement.answer)
    chosen = question.group.chosen if question.is_yes_or_no else []
    return question.finding(pointer, False, field.spelling_of(chosen[0]) if chosen else None)
