"""Findings on values that are one of a form's options, on lists of them, and on nulls."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from langgraph_reflect.claims import Finding
from langgraph_reflect.documents.lines import folded
from langgraph_reflect.documents.marks.groups import Option
from langgraph_reflect.documents.marks.questions import Field, Question, agreed, under_its_parents
from langgraph_reflect.documents.marks.wording import Fit, answer_in, likeliest, likeness
from langgraph_reflect.values.spellings import stands_for_nothing

_IS_THE_OPTION = 3


def findings_on_choices(
    fields: Sequence[Field], questions: Sequence[Question], printed: Mapping[str, Finding]
) -> Iterator[Finding]:
    """`printed` has what the search of the print made of each field."""
    questions = [q for q in questions if q.group.options[1:] or q.group.label]
    fits = {field: [_fit(field, question) for question in questions] for field in fields}
    taken = [max(column) for column in zip(*fits.values(), strict=True)]
    answered = set[Question]()
    for field in sorted(fields, key=lambda field: field.claim.value is None):
        own = zip(questions, fits[field], taken, strict=True)
        free = {question: fit for question, fit, best in own if fit == best or not best.is_sure}
        if field.claim.value is None:  # the options beside "Phone" may be for `phone_type`
            named = _best(field, {q: fit for q, fit in free.items() if q not in answered})
            yield from filter(None, [agreed([_on_a_null(field, q) for q in named])])
        elif field.claim.kind == "list":
            yield from _on_a_list(field, free)
        else:
            holding = {q: fit for q, fit in free.items() if _may_be_meant(field, q, fit)}
            found = _best(field, holding, must_be_sure=False)
            answered.update(found)
            findings = [_on_an_option(field, question, holding[question]) for question in found]
            is_placed = field.claim.id in printed and printed[field.claim.id].supports
            if not findings and (field.choices or not is_placed):
                findings = [*_on_other_words(field, _best(field, free))]
            yield from filter(None, [agreed(findings)])


def _fit(field: Field, question: Question) -> Fit:
    """By its label, or by an enum that lists its options."""
    is_sure, score = field.name.fit(question.group.label)
    options = question.group.options
    listed = sum(any(likeness(choice, o.text) > 1 for choice in field.choices) for o in options)
    if listed > 1 and 2 * listed > len(options) and not question.is_yes_or_no:
        return Fit(True, score + listed / len(options))
    return Fit(is_sure, score)


def _best(field: Field, fits: Mapping[Question, Fit], must_be_sure: bool = True) -> list[Question]:
    best = max(fits.values(), default=Fit())
    fitting = [question for question, fit in fits.items() if fit == best]
    return [*under_its_parents(field, fitting)] if best.is_sure or not must_be_sure else []


def _options_for(value: Any, question: Question) -> list[Option]:
    options = question.group.options
    return [options[at] for at in likeliest([likeness(value, option.text) for option in options])]


def _may_be_meant(field: Field, question: Question, fit: Fit) -> bool:
    """Whether the value is an option. Under another name, it must be all of one, and only that."""
    value, group = field.claim.value, question.group
    most = max(likeness(value, option.text) for option in group.options)
    if fit.is_sure or not most:
        return most > 0 and (bool(group.options[1:]) or most == _IS_THE_OPTION)
    if not (group.options[1:] and group.chosen) or question.is_yes_or_no or group.may_be_a_legend:
        return False
    is_elsewhere = any(folded(str(value)) in text for text in question.form.other_print)
    return most == _IS_THE_OPTION and (bool(fit.score) or not is_elsewhere)


def _on_an_option(field: Field, question: Question, fit: Fit) -> Finding:
    pointer, group = field.claim.id, question.group
    states = {option.is_chosen for option in _options_for(field.claim.value, question)}
    if None in states and not fit.is_sure:  # nothing says that the field is here
        return replace(question.finding(pointer, None), region=None)
    if True in states:
        return question.finding(pointer, True if len(states) == 1 else None)
    if None in states or not (group.chosen or (group.is_clear and question.form.has_a_tick)):
        return question.finding(pointer, None)
    if not group.chosen and (not group.options[1:] or stands_for_nothing(str(field.claim.value))):
        return question.finding(pointer, None)
    return question.finding(pointer, False, _proposal(field, question))


def _on_other_words(field: Field, questions: Sequence[Question]) -> Iterator[Finding]:
    """The value is none of its options, so it may be a translation or a code for one."""
    value = field.claim.value
    for question in (q for q in questions if q.group.options[1:] and q.group.chosen):
        proposal = _proposal(field, question) if field.choices else None
        if proposal is not None:
            is_it = proposal == value
            yield question.finding(field.claim.id, is_it, None if is_it else proposal)
        elif field.choices or not (question.is_yes_or_no or any(map(str.isdecimal, str(value)))):
            yield question.finding(field.claim.id, None)


def _on_a_null(field: Field, question: Question) -> Finding:
    group = question.group
    if not group.chosen:
        return question.finding(
            field.claim.id, True if group.is_clear and group.options[1:] else None
        )
    # After "No" there is nothing to give, and after "Yes" a text may be asked for.
    says_no = any(stands_for_nothing(o.text) or answer_in(o.text) is False for o in group.chosen)
    is_open = not field.choices and (says_no or (question.is_yes_or_no and field.types))
    if is_open or (says_no and _proposal(field, question) is None) or not group.options[1:]:
        return question.finding(field.claim.id, None)
    return question.finding(field.claim.id, False, _proposal(field, question))


def _proposal(field: Field, question: Question) -> Any:
    group = question.group
    is_one = len(group.chosen) == 1 and "array" not in field.types
    return field.spelling_of(group.chosen[0]) if is_one else None


def _on_a_list(field: Field, fits: Mapping[Question, Fit]) -> Iterator[Finding]:
    """As after "Check all that apply": each value is ticked, and each tick has its value."""

    def held(question: Question) -> int:
        options = question.group.options
        return sum(any(likeness(item, o.text) > 1 for o in options) for item in field.items)

    marked = {q: fit for q, fit in fits.items() if q.group.options[1:] and q.form.has_a_tick}
    holding = {q: fit for q, fit in marked.items() if held(q) and not q.group.may_be_a_legend}
    found = _best(field, marked) or sorted(holding, key=held)[-1:]
    if len(found) != 1 or not (fits[found[0]].is_sure or 2 * held(found[0]) > len(field.items)):
        return
    [question], pointer = found, field.claim.id
    left, verdicts = question.group.chosen, []
    for number, item in enumerate(field.items):
        # A long list of options may have been taken for two groups.
        place = next((q for q in (question, *holding) if _options_for(item, q)), question)
        options = _options_for(item, place)
        states = {option.is_chosen for option in options}
        verdicts.append(states.pop() if len(states) == 1 else None)
        left = [option for option in left if option not in options]
        yield place.finding(f"{pointer}/{number}", verdicts[-1])
    left = [option for option in left if not stands_for_nothing(option.text)]
    left = [o for o in left if field.spelling_of(o) is not None or field.items == []]
    if False in verdicts:
        yield question.finding(pointer, False)
    if None in verdicts:
        yield question.finding(pointer, None)
    elif left:
        yield from (question.finding(pointer, False, field.spelling_of(option)) for option in left)
    elif False not in verdicts:
        is_all = question.group.is_clear and len(question.group.chosen) <= max(len(verdicts), 1)
        yield question.finding(pointer, True if is_all else None)
