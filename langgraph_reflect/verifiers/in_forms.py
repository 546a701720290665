"""A record's fields, put to the marks of a form: ticks, rings and lines through words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import Any

from langgraph_reflect.checking.records import parent_of, path_in, value_at
from langgraph_reflect.claims import Claim, Finding
from langgraph_reflect.documents.lines import Line, folded
from langgraph_reflect.documents.marks.booleans import findings_on_booleans
from langgraph_reflect.documents.marks.choices import findings_on_choices
from langgraph_reflect.documents.marks.form import Form
from langgraph_reflect.documents.marks.questions import Field, Question
from langgraph_reflect.documents.marks.struck import finding_on_struck
from langgraph_reflect.documents.marks.wording import Name, answer_in
from langgraph_reflect.documents.reader import Part, Reader
from langgraph_reflect.images.document import Page, likeliest_first
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.verifiers.protocol import Scene

_FEW_PAGES = 8
_PAGES_IN_VAIN = 3
"""How many pages with a field's words and no marks are looked at, before it is given up."""
_MOST_OPTIONS, _LONGEST_OPTION = 60, 120
_A_CODE = re.compile(r"\d{6}|\d[-/]\d+[-/]\d|[A-Z]-?\d{4}")
_ASKS_WHETHER = re.compile(r"(?:is|has|was|are|does|can)(?:_|(?=[A-Z]))")


def with_marks(
    findings: Iterable[Finding], claims: Sequence[Claim], scene: Scene, reader: Reader
) -> list[Finding]:
    """The findings on print, with those on marks in their place wherever marks bear on a claim."""
    findings = [*findings]
    if not isinstance(scene.record, dict | list):
        return findings
    printed = {finding.claim: finding for finding in findings}
    own = [claim for claim in claims if claim.at == claim.id]
    fields = [field for claim in own if (field := _to_look_for(claim, scene, printed))]
    parts, questions = _read(fields, scene.pictures, printed, reader)
    marked = {f.claim: [f] for f in _on_struck(own, parts, scene, printed)}
    ticked = defaultdict(list)
    for finding in _on_ticks(fields, questions, printed) if questions else ():
        ticked[finding.claim].append(finding)
    marked |= ticked
    kept = [finding for finding in findings if finding.claim not in marked]
    return kept + [finding for claim in own for finding in marked.get(claim.id, ())]


def _on_ticks(
    fields: Sequence[Field], questions: Sequence[Question], printed: Mapping[str, Finding]
) -> Iterator[Finding]:
    options = [q for q in questions if q.group not in q.form.signatures]
    yield from findings_on_choices([*filterfalse(_is_a_boolean, fields)], options, printed)
    yield from findings_on_booleans([*filter(_is_a_boolean, fields)], questions)


def _on_struck(
    claims: Sequence[Claim], parts: Sequence[Part], scene: Scene, printed: Mapping[str, Finding]
) -> Iterator[Finding]:
    parts = [part for part in parts if part.sheet.struck]
    for claim in claims if parts else ():
        is_a_value = claim.kind in ("number", "date", "text") and claim.value is not None
        page = _page_of(claim, printed)  # words may have been found in longer ones that stand
        own = [part for part in parts if page in (None, part.picture.hash)]
        if is_a_value and own and (claim.kind == "text" or not _is_supported(claim, printed)):
            holder = value_at(scene.record, parent_of(claim.id) or "")
            others = [*holder.values()] if isinstance(holder, dict) else []
            others = [other for other in others if isinstance(other, str | int | float)]
            if finding := finding_on_struck(_field_of(claim, scene), own, others):
                yield finding


def _read(
    fields: Sequence[Field],
    pictures: Sequence[Picture],
    printed: Mapping[str, Finding],
    reader: Reader,
) -> tuple[list[Part], list[Question]]:
    """The pages that a field could be on, and the groups on those that have its words."""
    parts, questions, in_vain = [], [], Counter[Name]()
    # One item's boolean stands for its column, which may be on any page.
    columns = {f.name: replace(f, row="") for f in fields if f.row is not None}
    fields = [*(field for field in fields if field.row is None), *columns.values()]
    is_short = len(pictures) <= _FEW_PAGES
    is_open = any(finding.supports is False for finding in printed.values())
    names = " ".join({field.name.key.replace("_", " ") for field in fields})
    for picture in pictures if is_short or not fields else likeliest_first(pictures, names):
        waiting = [f for f in fields if _page_of(f.claim, printed) in (None, picture.hash)]
        if not is_short and isinstance(picture, Page) and picture.text:
            waiting = _named_in(picture.text, waiting)
        if not (waiting or (is_short and is_open)):
            continue
        part = reader.first_reading(picture)
        form = _form_for(waiting, part, reader)
        is_placed = all(_is_supported(field.claim, printed) for field in waiting)
        if not (is_placed or (form and form.groups)):  # it may be a scan with a typed heading
            fuller = reader.pages([picture])[0]
            if fuller.contents is not part.contents:
                part, form = fuller, _form_for(waiting, fuller, reader)
        parts.append(part)
        if form:
            questions += [Question(picture, form, g) for g in (*form.groups, *form.signatures)]
            in_vain.update(() if form.groups else {field.name for field in waiting})
            fields = [field for field in fields if in_vain[field.name] < _PAGES_IN_VAIN]
    return parts, questions


def _form_for(fields: Sequence[Field], part: Part, reader: Reader) -> Form | None:
    """The page's marks, unless none of these fields could need them."""
    if not (named := _named_in(" ".join(part.sheet.texts), fields)):
        return None
    is_a_choice = any(field.choices or _is_a_boolean(field) for field in named)
    is_needed = is_a_choice or reader.may_be_marked(part, _lines_naming(named, part))
    return reader.form(part) if is_needed else None


def _named_in(text: str, fields: Sequence[Field]) -> list[Field]:
    """Those whose value a page has, or whose name."""
    page = folded(text)
    return [f for f in fields if any(clue in page for clue in f.clues) or _is_signed(f)]


def _lines_naming(fields: Sequence[Field], part: Part) -> Iterator[Line]:
    clues = {clue for field in fields for clue in field.clues}
    for line in part.sheet.lines:
        if any(map(folded(line.text).__contains__, clues)):
            yield line


def _is_signed(field: Field) -> bool:
    return field.claim.kind == "yes_no" and "sign" in field.name.key.lower()


def _page_of(claim: Claim, printed: Mapping[str, Finding]) -> str | None:
    """The hash of the picture on which it was found in its place."""
    region = printed[claim.id].region if _is_supported(claim, printed) else None
    return region["image"] if isinstance(region, dict) and claim.value is not None else None


def _is_supported(claim: Claim, printed: Mapping[str, Finding]) -> bool:
    return claim.id in printed and printed[claim.id].supports is True


def _is_a_boolean(field: Field) -> bool:
    value = field.claim.value
    if value is None:
        return "boolean" in field.types or bool(_ASKS_WHETHER.match(field.name.key))
    return isinstance(value, bool) or (
        isinstance(value, str)
        and len(value) > 1
        and " " not in value
        and answer_in(value) is not None
    )


def _to_look_for(claim: Claim, scene: Scene, printed: Mapping[str, Finding]) -> Field | None:
    """If a mark could bear on it. Inside a list of objects, that is only so for a boolean."""
    if claim.kind == "yes_no":
        return _field_of(claim, scene)
    if claim.kind not in ("list", "text", "number") or len(str(claim.value)) > _LONGEST_OPTION:
        return None
    if re.search(r"/\d", claim.id) and int in map(type, path_in(scene.record, claim.id)):
        return None
    if claim.kind == "list":
        items = value_at(scene.record, claim.id)
        are_options = len(items) <= _MOST_OPTIONS and all(isinstance(item, str) for item in items)
        return _field_of(claim, scene, items) if are_options else None
    is_unprinted = claim.kind == "number" and claim.id not in printed  # such as a zero
    is_a_code = (
        claim.value is not None
        and _is_supported(claim, printed)
        and _A_CODE.search(str(claim.value))
    )
    return None if is_unprinted or is_a_code else _field_of(claim, scene)


def _field_of(claim: Claim, scene: Scene, items: Sequence[str] = ()) -> Field:
    path = path_in(scene.record, claim.id)
    keys = [step for step in path if isinstance(step, str)] or [""]
    name = Name(keys[-1], " ".join(keys[:-1]), claim.description)
    if len(keys) < len(path):
        item = value_at(scene.record, parent_of(claim.id) or "")
        texts = [v for v in item.values() if isinstance(v, str)] if isinstance(item, dict) else []
        return Field(claim, name, row=max(map(folded, texts), key=len, default=""))
    pointers = [claim.id, f"{claim.id}/0"] if claim.kind == "list" else [claim.id]
    nodes = scene.schema.nodes_at(pointers[-1], scene.record) if scene.schema else []
    types = {kind for node in nodes for kind in _listed(node.get("type")) if isinstance(kind, str)}
    choices = [c for node in nodes for c in (*_listed(node.get("enum")), node.get("const"))]
    choices = [choice for choice in choices if type(choice) in (str, int, float)]
    return Field(claim, name, [*dict.fromkeys(choices)], frozenset(types), [*items])


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
