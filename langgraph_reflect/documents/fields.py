"""From what was found in print to a finding on each claim."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from itertools import permutations
from typing import Any

from langgraph_reflect.cache import cached_property
from langgraph_reflect.claims import Claim, Finding
from langgraph_reflect.documents.arguments import is_tied
from langgraph_reflect.documents.exact import is_exact
from langgraph_reflect.documents.labels import ISSUER, Fit, Wanted, roles_in
from langgraph_reflect.documents.lines import folded
from langgraph_reflect.documents.reader import Part, Reader
from langgraph_reflect.documents.search import MISREAD, Search, Sighting
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.values.amounts import CASH_ROUNDING, amount_spans, amounts
from langgraph_reflect.values.compare import kind_of, like
from langgraph_reflect.values.currencies import currencies_named
from langgraph_reflect.values.dates import date_spans, dates
from langgraph_reflect.values.spellings import stands_for_nothing

_A_DOCUMENT = 4
"""The lines from which a picture is taken to be print, so that a field has to be printed in it."""
_SAME_ITEM = 2  # rows
_ONE_DIGIT_LOST = 5  # of a date's six, as to a punched hole
_LONGEST_VALUE = 2000
_MOST_IN_AN_ITEM = 8


def findings_in_print(
    claims: Sequence[Claim], pictures: Sequence[Picture], reader: Reader
) -> Iterator[Finding]:
    """Reads on until every value is found where it belongs, or there is nothing left to read."""
    fields = [_Field(claim, search) for claim in claims if (search := _search_for(claim))]
    names = {each.item: each for each in reversed(fields) if each.search.kind == "text"}
    for each in fields:
        each.name = names.get(each.item) if each.item and each.search.kind != "text" else None
    wanted = " ".join(f"{each.search.wanted.name} {each.claim.value}" for each in fields)
    waiting, lines = fields, 0
    for part in reader.parts(pictures, wanted) if fields else ():
        lines += len(part.sheet.lines)
        for each in sorted(waiting, key=lambda field: field.name is not None):
            if not each.awaits_its_item():
                each.add(part)
        waiting = [each for each in waiting if not each.is_placed()]
        if all(each.may_go_unprinted() for each in waiting):
            break
    swapped = dict(_swapped(fields))
    for each in fields if lines else ():
        if each.is_worked_out(fields):
            continue
        if finding := each.finding(lines >= _A_DOCUMENT, reader.ocr.known, swapped.get(each)):
            yield finding


def _swapped(fields: Sequence["_Field"]) -> Iterator[tuple["_Field", Sighting]]:
    """Fields that stand under each other's labels, each with what stands under its own."""
    found = ((each, each.search.best()) for each in fields if not each.item)
    astray = [(each, best) for each, best in found if best and best.fit < Fit.FULLY]
    for (one, here), (other, there) in permutations(astray, 2):
        is_apart = here.spans[0].row != there.spans[0].row or here.label != there.label
        if is_apart and here.text != there.text and _labels(one, there) and _labels(other, here):
            yield one, there


def _labels(field: "_Field", printed: Sighting) -> bool:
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
        steps = [step for step in claim.at.split("/") if not step.isdecimal()]
        if claim.kind == "number" and not re.search(r"/\d+(?:/|$)", claim.at):
            is_an_argument = claim.origin == "tool_call"
            return Search(
                "number", value, Wanted.amount_at(steps[1:], claim.description, is_an_argument)
            )
        return Search(claim.kind, value, Wanted(steps[-1], claim.description))
    if claim.kind in ("number", "date"):
        return Search(claim.kind, value, Wanted.asked(claim.question))
    if claim.kind not in ("text", "statement"):
        return None
    text = str(value)
    spans = [*date_spans(text)] or [*amount_spans(text)]
    wanted = Wanted.asked(claim.question or text)
    if len(spans) == 1 and roles_in(wanted.name) - {"number"}:  # "The total is $7.90."
        one = text[slice(*spans[0])]
        return Search("date" if kind_of(one) == "date" else "number", one, wanted)
    return Search("text", text, wanted) if claim.kind == "text" else None


@dataclass(eq=False)
class _Field:
    claim: Claim
    search: Search
    name: "_Field | None" = None
    """For a number in a list's item, the text that names the item."""
    signs: set[str] = field(default_factory=set)
    """For a currency's field, the currencies that the amounts are printed in."""

    @cached_property
    def item(self) -> str:
        """The pointer of the list's item that it belongs to, if it does."""
        found = isinstance(self.claim.at, str) and re.match(r".*/\d+(?=/|$)", self.claim.at)
        return found[0] if found else ""

    def add(self, part: Part) -> None:
        self.search.add(part)
        for each in part.contents.amounts if self._is_a_currency() else ():
            codes = each.amount.currencies if each.amount else frozenset()
            is_ours = codes & currencies_named(self.claim.value)
            is_a_sign = each.amount and (each.amount.is_money or is_ours)
            if is_a_sign and codes - self.signs and part.shows([each.span]):
                self.signs |= codes
                if is_ours:
                    self.search.found.append(Sighting(part, [each.span], each.text))

    @property
    def needs_its_label(self) -> bool:
        """Whether it is an argument of a tool's call, outside any list."""
        return self.claim.origin == "tool_call" and isinstance(self.claim.at, str) and not self.item

    def awaits_its_item(self) -> bool:
        """Whether it was found, but the name of its item not yet: both may be on a later page."""
        name = self.name and self.name.search
        return bool(name and self.search.found and not (name.found or name.similar))

    def is_placed(self) -> bool:
        if self.name and not self.name.search.found:
            return False
        best = self.search.best(self._is_near)
        has_role = self.search.wanted.has_role or self.needs_its_label
        needs_label = self.search.kind != "text" and not self.item and has_role
        return bool(best and self._is_near(best) and (best.fit == Fit.FULLY or not needs_label))

    def may_go_unprinted(self) -> bool:
        """No tax, or one of an item."""
        usual = {0, 1} if "quantity" in self.search.wanted.words else {0}
        return self.search.kind == "number" and bool(amounts(self.search.value) & usual)

    def is_worked_out(self, fields: Sequence["_Field"]) -> bool:
        """An item's price or amount that is not printed, but follows from two numbers that are."""
        if self.search.kind != "number" or self.search.found or not (item := self.item):
            return False
        mates = [f.search for f in fields if f.search.kind == "number" and f.item == item]
        known = [a for each in mates[:_MOST_IN_AN_ITEM] if each.found for a in amounts(each.value)]
        return any(
            abs(worked_out - own) <= Decimal("0.005")
            for a, b in permutations(known, 2)
            if b not in (0, 1) and a not in (0, 1)
            for worked_out in (a * b, a / b)
            for own in amounts(self.search.value)
        )

    def finding(
        self, is_a_document: bool, readable: frozenset[str], swapped_with: Sighting | None
    ) -> Finding | None:
        search, is_field = self.search, isinstance(self.claim.at, str)
        best = search.best(self._is_near)
        labelled = [] if self.item else search.labelled
        rival = next((e for e in search.rivals() if e in labelled and e.is_shown()), None)
        rival = rival or swapped_with
        enough = Fit.PARTLY if "tax" in search.wanted.words else Fit.FULLY
        if best and (best.fit >= enough or not rival):
            return self._found(best, is_field)
        if best and rival and self._outranks(best, rival):
            return self._found(best._replace(fit=Fit.NONE), is_field)
        if summands := search.summands() if is_field else ():
            note = f"it is the sum of {' and '.join(each.text for each in summands)}"
            region = summands[0].part.region(self.claim.id, summands[0].spans)
            return Finding(self.claim.id, True, None, 0.88, region, note)
        if bare := next(filter(Sighting.is_shown, search.yearless * (not rival)), None):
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
        if not readable.issuperset(folded(str(search.value))):
            return Finding(self.claim.id, None, note="the recogniser does not know its script")
        if self._is_a_currency():
            note = f"the amounts are in {' or '.join(sorted(self.signs))}"
            return Finding(self.claim.id, False, note=note) if self.signs else None
        similar = [e for e in search.rivals() if e in search.similar and self._is_near(e)]
        if nearest := next(filter(Sighting.is_shown, similar), None):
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

    def _unsigned(self) -> Sighting | None:
        """The print of its figure, if a column or the schema may be what makes it negative."""
        is_by_convention = self.item or self.search.wanted.speaks_of_signs
        bare = (each for each in self.search.unsigned if is_by_convention and self._is_near(each))
        return next(filter(Sighting.is_shown, bare), None)

    def _is_misread(self, printed: Sighting, among: Sequence[Sighting]) -> bool:
        """Whether the date is surely that print misread, and not one that was worked out or missed.

        A due date often follows from "Net 30", and must not become the invoice's own date.
        """
        search = self.search
        least = Fit.NONE if search.wanted.is_the_plain_date else Fit.FULLY
        if self.item or search.yearless:  # one of many, or printed after all
            return False
        if printed.fit < least or len({*map(self._as_read, among)}) > 1:
            return False
        ours = dates(search.value, beside=printed.text)
        theirs = printed.part.contents.dates_in(printed.text, search.value)
        if ours & theirs:  # only the time differs, as it does in another zone
            return False
        return any(_is_a_slip(a, b) for a in ours for b in theirs)

    def _found(self, best: Sighting, is_field: bool) -> Finding:
        region, row = best.part.region(self.claim.id, best.spans), best.part.quoted(best.spans)
        # With no region, a model finds the field itself, and is not shown what the draft copied.
        if self.needs_its_label and not is_tied(self.search, best):
            return Finding(
                self.claim.id, None, note=f"no label ties it to this argument in {row!r}"
            )
        if not self.item and self.search.wanted.is_anothers(best.label):
            return Finding(self.claim.id, None, note=f"it is another identifier, in {row!r}")
        unsure = {
            "it is only a part of": not best.is_whole,
            "it is printed away from its item, in": not self._is_near(best),
            "it is printed under another label, in": best.fit == Fit.OTHER and not self.item,
            # That "France" is on a chart does not make it the answer.
            "it is printed, but not as this answer, in": not is_field and best.fit < Fit.FULLY,
        }
        if reason := next((each for each in unsure if unsure[each]), None):
            return Finding(self.claim.id, None, region=region, note=f"{reason} {row!r}")
        score = (0.98 if best.fit == Fit.FULLY else 0.88) - 0.25 * best.nats / MISREAD
        return Finding(self.claim.id, True, None, score, region, f"printed in {row!r}")

    def _against(self, printed: Sighting, score: float, note: str) -> Finding:
        region = printed.part.region(self.claim.id, printed.spans)
        finding = Finding(self.claim.id, False, None, score, region)
        value = None if self.claim.kind == "statement" else self._as_read(printed)
        return replace(finding, value=value, note=f"{note} {printed.part.quoted(printed.spans)!r}")

    def _as_read(self, printed: Sighting) -> Any:
        """In the claim's own form, and as the rest of the page has it."""
        kind, old, contents = self.search.kind, self.search.value, printed.part.contents
        if kind == "text":
            return printed.text
        if kind == "date":
            return like(kind, old, printed.text, contents.dates_in(printed.text, old))
        return like(kind, old, printed.text, contents.amounts_in(printed.text))

    def _is_near(self, sighting: Sighting) -> bool:
        """To its item's name, if that was found."""
        places = self.name.search.found or self.name.search.similar if self.name else []
        rows = (span.row for each in places if each.part is sighting.part for span in each.spans)
        return not places or any(abs(row - sighting.spans[0].row) <= _SAME_ITEM for row in rows)

    def _outranks(self, ours: Sighting, rival: Sighting) -> bool:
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
