"""From what was found in print to a finding on each claim."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from itertools import permutations
from typing import Any

from langgraph_reflect.claims import Claim, Finding
from langgraph_reflect.documents.arguments import is_tied
from langgraph_reflect.documents.exact import is_exact
from langgraph_reflect.documents.labels import ISSUER, FieldQuery, Fit
from langgraph_reflect.documents.lines import folded
from langgraph_reflect.documents.reader import Part, Reader
from langgraph_reflect.documents.search import MISREAD, Search, ValueMatch
from langgraph_reflect.documents.terms import roles_in
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.values.amounts import CASH_ROUNDING, amount_spans, amounts
from langgraph_reflect.values.compare import kind_of, like
from langgraph_reflect.values.currencies import currencies_named
from langgraph_reflect.values.dates import date_spans, dates
from langgraph_reflect.values.spellings import stands_for_nothing

A_DOCUMENT = 4
"""The lines from which a picture is taken to be print, so that a field has to be printed in it."""
_ONE_DIGIT_LOST = 5  # of a date's six, as to a punched hole
_LONGEST_VALUE = 2000


def findings_in_print(
    claims: Sequence[Claim], pictures: Sequence[Picture], reader: Reader
) -> Iterator[Finding]:
    """Reads on until every value is found where it belongs, or there is nothing left to read."""
    fields = [_Field(claim, search) for claim in claims if (search := _search_for(claim))]
    wanted = " ".join(f"{each.search.wanted.name} {each.claim.value}" for each in fields)
    waiting, lines = fields, 0
    for part in reader.parts(pictures, wanted) if fields else ():
        lines += len(part.sheet.lines)
        for each in waiting:
            each.add(part)
        waiting = [each for each in waiting if not each.is_placed()]
        if all(each.may_go_unprinted() for each in waiting):
            break
    swapped = dict(_swapped(fields))
    for each in fields if lines else ():
        if finding := each.finding(lines >= A_DOCUMENT, reader, swapped.get(each)):
            yield finding


def _swapped(fields: Sequence["_Field"]) -> Iterator[tuple["_Field", ValueMatch]]:
    """Fields that stand under each other's labels, each with what stands under its own."""
    found = ((each, each.search.best()) for each in fields)
    astray = [(each, best) for each, best in found if best and best.fit < Fit.FULLY]
    for (one, here), (other, there) in permutations(astray, 2):
        is_apart = here.spans[0].row != there.spans[0].row or here.label != there.label
        if is_apart and here.text != there.text and _labels(one, there) and _labels(other, here):
            yield one, there


def _labels(field: "_Field", printed: ValueMatch) -> bool:
    """Whether that print is under the field's label, or has it to its left."""
    contents, first, wanted = printed.part.contents, printed.spans[0], field.search.wanted
    text_at = contents.sheet.text_at
    # "Amount" says too little to fit anything, but it is the label of a field of that very name.
    beside = filter(None, (first._replace(start=0, end=first.start), contents.heading_of(first)))
    if any(folded(text_at([each])) == folded(wanted.name) != "" for each in beside):
        return True
    return Fit.FULLY in map(wanted.fit, (printed.label, text_at([contents.label_of(first)])))


def _search_for(claim: Claim) -> Search | None:
    value = claim.value
    if not isinstance(value, str | int | float) or isinstance(value, bool):
        return None
    if not folded(str(value)) or len(str(value)) > _LONGEST_VALUE:
        return None
    if isinstance(claim.at, str):
        if stands_for_nothing(str(value)):
            return None
        # A key such as 2023 says too little by itself, so it goes with its parent.
        steps = re.sub(r"(?<=.)/(?=\d+(?:/|$))", " ", claim.at).split("/")
        if claim.kind == "number":
            if is_an_argument := claim.origin == "tool_call":  # each of `amounts` is an amount
                steps = [re.sub(r"s?( \d+)+$", "", step) for step in steps]
            return Search(
                "number", value, FieldQuery.amount_at(steps[1:], claim.description, is_an_argument)
            )
        return Search(claim.kind, value, FieldQuery(steps[-1], claim.description))
    if claim.kind in ("number", "date"):
        return Search(claim.kind, value, FieldQuery.asked(claim.question))
    if claim.kind not in ("text", "statement"):
        return None
    text = str(value)
    spans = [*date_spans(text)] or [*amount_spans(text)]
    wanted = FieldQuery.asked(claim.question or text)
    if len(spans) == 1 and roles_in(wanted.name) - {"number"}:  # "The total is $7.90."
        one = text[slice(*spans[0])]
        return Search("date" if kind_of(one) == "date" else "number", one, wanted)
    return Search("text", text, wanted) if claim.kind == "text" else None


@dataclass(eq=False)
class _Field:
    claim: Claim
    search: Search
    signs: set[str] = field(default_factory=set)
    """For a currency's field, the currencies that the amounts are printed in."""

    def add(self, part: Part) -> None:
        self.search.add(part)
        for each in part.contents.amounts if self._is_a_currency() else ():
            codes = each.amount.currencies if each.amount else frozenset()
            is_ours = codes & currencies_named(self.claim.value)
            is_a_sign = each.amount and (each.amount.is_money or is_ours)
            if is_a_sign and codes - self.signs:
                self.signs |= codes
                if is_ours:
                    self.search.found.append(ValueMatch(part, [each.span], each.text))

    @property
    def needs_its_label(self) -> bool:
        """Whether it is an argument of a tool's call."""
        return self.claim.origin == "tool_call" and isinstance(self.claim.at, str)

    def is_placed(self) -> bool:
        best, has_role = self.search.best(), self.search.wanted.has_role or self.needs_its_label
        needs_label = self.search.kind != "text" and has_role
        return bool(best and (best.fit == Fit.FULLY or not needs_label))

    def may_go_unprinted(self) -> bool:
        """No tax, or one of an item."""
        usual = {0, 1} if "quantity" in self.search.wanted.words else {0}
        return self.search.kind == "number" and bool(amounts(self.search.value) & usual)

    def finding(
        self, is_a_document: bool, reader: Reader, swapped_with: ValueMatch | None
    ) -> Finding | None:
        search, is_field = self.search, isinstance(self.claim.at, str)
        best, labelled = search.best(), search.labelled
        rival = search.rivals()[0] if labelled else swapped_with
        if best and best.part.sheet.from_layer and not reader.can_read(str(search.value)):
            # Nothing can tell whether its font is truly encoded.
            region = best.part.region(self.claim.id, best.spans)
            note = "the recogniser does not know its script"
            return Finding(self.claim.id, None, region=region, note=note) if is_field else None
        enough = Fit.PARTLY if "tax" in search.wanted.words else Fit.FULLY
        if best and (best.fit >= enough or not rival):
            return self._found(best, is_field)
        if best and rival and self._outranks(best, rival):
            return self._found(best._replace(fit=Fit.NONE), is_field)
        if summands := search.summands() if is_field else ():
            note = f"it is the sum of {' and '.join(each.text for each in summands)}"
            region = summands[0].part.region(self.claim.id, summands[0].spans)
            return Finding(self.claim.id, True, None, 0.88, region, note)
        if bare := next(iter(search.yearless), None) if not rival else None:
            note = f"it is printed without its year, in {bare.part.quoted(bare.spans)!r}"
            region = bare.part.region(self.claim.id, bare.spans)
            return Finding(self.claim.id, None, region=region, note=note)
        if bare := self._unsigned() if not best else None:
            note = f"it is printed without its sign, in {bare.part.quoted(bare.spans)!r}"
            region = bare.part.region(self.claim.id, bare.spans)
            return Finding(self.claim.id, None, region=region, note=note)
        if rival:
            is_sure = search.kind != "date" or self._is_misread(rival, labelled)
            score = 0.95 if is_sure and not best else 0.8
            note = f"it is printed only in {best.part.quoted(best.spans)!r}, and " if best else ""
            return self._against(rival, score, f"{note}its label has")
        if not is_field or self.may_go_unprinted():
            return None
        if not reader.can_read(str(search.value)):
            return Finding(self.claim.id, None, note="the recogniser does not know its script")
        if self._is_a_currency():
            note = f"the amounts are in {' or '.join(sorted(self.signs))}"
            return Finding(self.claim.id, False, note=note) if self.signs else None
        if similar := search.rivals():
            nearest = similar[0]
            if nearest.is_too_unclear():
                return replace(
                    self._against(nearest, 0, "the print is too unclear to tell:"),
                    supports=None,
                    value=None,
                    score=None,
                )
            is_the_only = search.kind == "date" and self._is_misread(nearest, similar)
            is_the_only &= len(folded(nearest.text.split()[0])) != _ONE_DIGIT_LOST
            score = 0.95 if is_the_only else 0.6 + 0.3 * math.tanh(nearest.nats / 4 / MISREAD)
            return self._against(nearest, score, "the nearest print is")
        if not is_a_document or self._is_the_callers_own():
            return None
        return Finding(self.claim.id, False, score=0.8, note="it is not printed")

    def _unsigned(self) -> ValueMatch | None:
        """The print of its figure, if the schema may be what makes it negative."""
        return (
            next(iter(self.search.unsigned), None) if self.search.wanted.speaks_of_signs else None
        )

    def _is_misread(self, printed: ValueMatch, among: Sequence[ValueMatch]) -> bool:
        """Whether the date is surely that print misread, and not one that was worked out or missed.

        A due date often follows from "Net 30", and must not become the invoice's own date.
        """
        search = self.search
        least = Fit.NONE if search.wanted.is_the_plain_date else Fit.FULLY
        if search.yearless:  # it is printed after all
            return False
        if printed.fit < least or len({*map(self._as_read, among)}) > 1:
            return False
        ours = dates(search.value, beside=printed.text)
        theirs = printed.part.contents.dates_in(printed.text, search.value)
        if ours & theirs:  # only the time differs, as it does in another zone
            return False
        return any(_is_a_slip(a, b) for a in ours for b in theirs)

    def _found(self, best: ValueMatch, is_field: bool) -> Finding:
        region, row = best.part.region(self.claim.id, best.spans), best.part.quoted(best.spans)
        # With no region, a model finds the field itself, and is not shown what the draft copied.
        if self.needs_its_label and not is_tied(self.search, best):
            return Finding(
                self.claim.id, None, note=f"no label ties it to this argument in {row!r}"
            )
        if self.search.wanted.is_anothers(best.label):
            return Finding(self.claim.id, None, note=f"it is another identifier, in {row!r}")
        unsure = {
            "it is only a part of": not best.is_whole,
            "it is printed under another label, in": best.fit == Fit.OTHER,
            # That "France" is on a chart does not make it the answer.
            "it is printed, but not as this answer, in": not is_field and best.fit < Fit.FULLY,
        }
        if reason := next((each for each in unsure if unsure[each]), None):
            # Each finding on a whole value that is printed but untied needs its `label`, or "":
            # with it, a model can tie the print to the field, and that is remembered.
            label = best.label if best.is_whole else None
            return Finding(
                self.claim.id, None, region=region, note=f"{reason} {row!r}", label=label
            )
        score = (0.98 if best.fit == Fit.FULLY else 0.88) - 0.25 * best.nats / MISREAD
        return Finding(self.claim.id, True, None, score, region, f"printed in {row!r}")

    def _against(self, printed: ValueMatch, score: float, note: str) -> Finding:
        region = printed.part.region(self.claim.id, printed.spans)
        finding = Finding(self.claim.id, False, None, score, region)
        value = None if self.claim.kind == "statement" else self._as_read(printed)
        return replace(finding, value=value, note=f"{note} {printed.part.quoted(printed.spans)!r}")

    def _as_read(self, printed: ValueMatch) -> Any:
        """In the claim's own form, and as the rest of the page has it."""
        kind, old, contents = self.search.kind, self.search.value, printed.part.contents
        if kind == "text":
            return printed.text
        if kind == "date":
            return like(kind, old, printed.text, contents.dates_in(printed.text, old))
        return like(kind, old, printed.text, contents.amounts_in(printed.text))

    def _outranks(self, ours: ValueMatch, rival: ValueMatch) -> bool:
        """Whether a printed amount can be the total, though another stands beside that word.

        The total is rounded once more for cash, and a table of taxes has its own, smaller one.
        """
        if self.search.kind != "number" or "total" not in self.search.wanted.words:
            return False
        own, other = (max(amounts(each), default=Decimal(0)) for each in (ours.text, rival.text))
        is_rounded = abs(own - other) < CASH_ROUNDING and not own % CASH_ROUNDING
        labelled = (amount for each in self.search.labelled for amount in amounts(each.text))
        has_cents = ours.part.contents.is_like_the_rest(ours.text)
        is_larger = ours.fit >= Fit.NONE and has_cents and own > max(labelled, default=own) > 0
        return is_rounded or (is_larger and not self.needs_its_label)

    def _is_the_callers_own(self) -> bool:
        """Words in a tool's call that are like nothing in print, as a note or a category is."""
        is_words = not is_exact(self.claim.id, self.claim.value)
        return (
            self.claim.origin == "tool_call" and is_words and not self.search.wanted.words & ISSUER
        )

    def _is_a_currency(self) -> bool:
        named = self.search.kind == "text" and "currency" in self.search.wanted.words
        return named and bool(currencies_named(self.search.value))


def _is_a_slip(a: date, b: date) -> bool:
    """One of the day, month and year differs, or they are in another order."""
    ours, theirs = ((each.day, each.month, each.year % 100) for each in (a, b))
    return sum(map(int.__ne__, ours, theirs)) < 2 or sorted(ours) == sorted(theirs)
