"""Finding a value's prints in a few rows."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from langgraph_reflect.cache import cached_property
from langgraph_reflect.documents.alignment import UNSEEN, Frames
from langgraph_reflect.documents.page import Pages, Print, Word
from langgraph_reflect.documents.search import MISREAD
from langgraph_reflect.lists.tables import Value, letters_of, value_of
from langgraph_reflect.values.amounts import in_other_currencies, only_amount
from langgraph_reflect.values.compare import same
from langgraph_reflect.values.dates import dates, yearless_spans
from langgraph_reflect.values.spellings import other_spellings

_ROWS_TO_WRAP = 3
_PIECE = 3  # letters
_RESEMBLES = 0.35 * UNSEEN  # for each character
_YEAR = re.compile(r"(?:19|20)\d\d")
_A_PERIOD, _A_YEAR = timedelta(days=100), timedelta(days=365)
_POWERS = (0, 3, 6, 9)
_HALF_A_CENT = Decimal("0.005")
_JOINED_BEFORE, _JOINED_AFTER = re.compile(r"\w[-/.]?$"), re.compile(r"[-/.]?\w")


class Relation(NamedTuple):
    """How a record's amount follows from its print."""

    sign: int = 1
    power: int = 0


class Finder:
    """Remembers what it found, since a layout is tried several times."""

    def __init__(self, pages: Pages) -> None:
        self.pages = pages
        self._exact: dict[tuple[Value, int, str, int | None], Sequence[Print]] = {}
        self._frames: dict[tuple[int, int, int], Frames] = {}

    def at(self, value: Value, row: int) -> Sequence[Print]:
        """The prints of a value that begin in a row."""
        if not 0 <= row < len(self.pages.rows):
            return ()
        key = value, row, value.form.unit, value.form.scale
        if (found := self._exact.get(key)) is None:
            whole = (each for each in self._at(value, row) if not self._ends_a_date(each))
            found = self._exact[key] = tuple(whole)
        return found

    def within(self, value: Value, rows: range) -> list[Print]:
        return [found for row in rows for found in self.at(value, row)]

    def loosely(self, value: Value, rows: range) -> list[Print]:
        """Prints that are harder to find: wrapped or yearless dates, and respelt or misread text.

        One whose `nats` reach `MISREAD` only resembles the value.
        """
        rows = range(max(rows.start, 0), min(rows.stop, len(self.pages.rows)))
        if value.kind == "date":
            return [found for row in rows for found in self._odd_dates(value, row)]
        if value.kind != "text" or not value.keys[0].isalnum():
            return []
        pages = dict.fromkeys(self.pages.rows[row].page for row in rows)
        scans = filter(self.pages.is_scanned, pages)
        misread = (found for page in scans for found in self._misread(value, page, rows))
        return self._respelt(value, rows) or [*misread]

    def likeness(self, value: Value, row: int) -> float:
        """How much of a text a row holds, if OCR has lost its spaces or a few of its letters."""
        printed = "".join(word.key for word in self.pages.rows[row].words)
        wanted = "".join(value.keys)
        pieces = [wanted[at : at + _PIECE] for at in range(len(wanted) - _PIECE + 1)]
        share = sum(piece in printed for piece in pieces) / len(pieces) if len(pieces) > 1 else 0
        return share if share > 0.3 else 0

    def _at(self, value: Value, number: int) -> Iterator[Print]:
        row = self.pages.rows[number]
        if value.kind == "number":
            yield from (each for each in row.amounts if relations(value, each, self.pages))
        elif value.kind == "date":
            contents = self.pages.parts[row.page].contents
            yield from (
                each
                for each in row.dates
                if contents.is_the_day(each.text, value.given)
                and same("date", value.given, each.text)
            )
        is_spelt = value.kind == "text" or (isinstance(value.given, str) and value.kind != "blank")
        if not is_spelt:
            return
        wanted = letters_of(value)
        for at, word in enumerate(row.words):
            if wanted.startswith(word.key) and (run := self._run(wanted, number, at, [])):
                found = self.pages.print_of(run)
                if self._is_whole(value, found):
                    yield found

    def _run(self, wanted: str, row: int, at: int, before: list[Word]) -> list[Word] | None:
        """The words from this one on that spell `wanted`, going on below where a line ends."""
        words, run = self.pages.rows[row].words, [*before]
        stops = []
        for word in words[at:]:
            if word.is_a_sign and wanted.isalnum() and run:
                continue
            if run[len(before) :] and word.line != run[-1].line:
                stops.append((len(run), wanted))
            if not wanted.startswith(word.key):
                break
            run.append(word)
            if not (wanted := wanted[len(word.key) :]):
                return run
        # It may also wrap where the next column begins without a gap.
        for count, rest in [(len(run), wanted), *stops] if len(run) > len(before) else ():
            for below, start in self._continuations(run[:count], rest):
                if found := self._run(rest, below, start, run[:count]):
                    return found
        return None

    def _continuations(self, run: Sequence[Word], wanted: str) -> Iterator[tuple[int, int]]:
        """Where the next word stands under the run, with nothing between."""
        last, rows = run[-1], self.pages.rows
        left, right = min(word.left for word in run), max(word.right for word in run)
        for number in range(last.row + 1, min(last.row + 1 + _ROWS_TO_WRAP, len(rows))):
            words = rows[number].words
            lines = {word.line for word in words if word.left < right and left < word.right}
            for at, word in enumerate(words):
                is_first = not at or words[at - 1].line != word.line or words[at - 1].is_a_sign
                is_first = is_first or words[at - 1].right < left
                if word.line in lines and is_first and wanted.startswith(word.key):
                    yield number, at
            if lines:
                return

    def _is_whole(self, value: Value, found: Print) -> bool:
        """A code is not a part of a longer one, and an amount has the same marks and sign."""
        before, after = self.pages.around(found.words)
        if value.kind != "text":
            is_an_amount = any(
                each.numbers & found.numbers for each in self.pages.rows[found.row].amounts
            )
            is_an_amount = is_an_amount and value.kind == "number"
            is_a_date = value.kind == "date" and bool(dates(found.text))
            if is_an_amount or is_a_date:
                return False
        is_a_code = len(value.given.split()) == 1 and not value.given.isalpha()
        if value.kind == "text" and not is_a_code:
            return True
        is_numbered = re.fullmatch(r"(?i)o\.|r\.|no", before)
        return not (
            (_JOINED_BEFORE.search(before) and not is_numbered) or _JOINED_AFTER.match(after)
        )

    def _odd_dates(self, value: Value, number: int) -> Iterator[Print]:
        rows = self.pages.rows
        for _, line in groupby(rows[number].words, key=lambda word: word.line):
            top = self.pages.print_of(line)
            whole = self._wrapped_date(top) if re.search(r"\d", top.text) else None
            if whole and same("date", value.given, whole.text):
                yield whole
            elif not whole:
                yield from self._yearless(value, top)

    def _wrapped_date(self, top: Print) -> Print | None:
        """The date that a line makes with the one under it."""
        for row in self.pages.rows[top.row + 1 : top.row + _ROWS_TO_WRAP]:
            lines = {word.line for word in row.words if word.is_in_line_with(top)}
            if lines:
                rest = self.pages.print_of(word for word in row.words if word.line in lines)
                texts = f"{top.text} {rest.text}", top.text + rest.text
                return next((Print(top.words + rest.words, t) for t in texts if dates(t)), None)
        return None

    def _ends_a_date(self, printed: Print) -> bool:
        """Whether it is a year that has wrapped under its day and month."""
        if not (_YEAR.fullmatch(printed.text) and printed.row):
            return False
        above = self.pages.rows[printed.row - 1].words
        lines = {word.line for word in above if word.is_in_line_with(printed)}
        top = [word for word in above if word.line in lines]
        return bool(top and dates(f"{self.pages.print_of(top).text} {printed.text}")) and not dates(
            self.pages.print_of(top).text
        )

    def _yearless(self, value: Value, line: Print) -> Iterator[Print]:
        """As on a statement, which prints the year elsewhere."""
        days, first = dates(value.given), line.words[0]
        if not any(map(self._is_of_the_documents_time, days)):
            return
        text = self.pages.parts[first.page].sheet.texts[first.span.row]
        at = first.span.start
        for start, end in yearless_spans(text[at : line.words[-1].span.end + 1], days):
            if words := [word for word in line.words if start <= word.span.start - at < end]:
                yield self.pages.print_of(words)

    def _is_of_the_documents_time(self, day: date) -> bool:
        """Whether its year is printed. On January's statement, December is of the year before."""
        if (
            latest := self._days[-1] if self._days else None
        ) and day - latest > _A_YEAR - _A_PERIOD:
            return day - latest > _A_YEAR and str(day.year) in self.pages.index
        at = bisect_left(self._days, day)
        is_near = any(each - day < _A_PERIOD for each in self._days[at : at + 1])
        return is_near or str(day.year) in self.pages.index or f"{day:%y}" in self._years

    @cached_property
    def _days(self) -> list[date]:
        printed = (each for row in self.pages.rows for each in row.dates)
        return sorted({day for each in printed for day in self.pages.dates_in(each)})

    @cached_property
    def _years(self) -> set[str]:
        return {f"{day:%y}" for day in self._days}

    def _respelt(self, value: Value, rows: range) -> list[Print]:
        """As "5:30 PM" is for "17:30"."""
        printed = (
            self.pages.print_of(self.pages.rows[row].words).text
            for row in rows
            if self.pages.rows[row].words
        )
        others = map(value_of, other_spellings(value.given, printed, value.form))
        return [
            found for other in others if other.kind == "text" for found in self.within(other, rows)
        ]

    def _misread(self, value: Value, page: int, rows: range) -> Iterator[Print]:
        words = [word for row in rows for word in self.pages.rows[row].words if word.page == page]
        if not words:
            return
        first, last = min(w.span.row for w in words), max(w.span.row for w in words)
        if (key := (page, first, last)) not in self._frames:
            self._frames[key] = Frames(self.pages.parts[page].sheet, range(first, last + 1))
        most = max(_RESEMBLES * len("".join(value.keys)), MISREAD)
        for nats, spans in self._frames[key].matches(value.given):
            own = [
                word
                for row, start, end in spans
                for word in words
                if word.span.row == row and word.span.start < end and start < word.span.end
            ]
            if own and nats < most:
                yield self.pages.print_of(own, max(nats, 1e-3))


def relations(value: Value, printed: Print, pages: Pages) -> set[Relation]:
    """The ways in which an amount can follow from a print. None if their digits differ."""
    ours, theirs = only_amount(value.given), printed.amount
    if not theirs:
        return {Relation()}
    if ours and in_other_currencies(value.given, printed.text):
        return set()
    if theirs.unit and value.form.unit:
        return (
            {Relation()} if pages.meaning_of(printed, value.form).supports(value.given) else set()
        )
    # It was copied as it is printed. OCR often takes one mark for the other.
    marks = "[.,]" if pages.is_scanned(printed.words[0].page) else "[.]"
    if ours and len({re.sub(marks, ".", each.figure).lstrip("0") for each in (ours, theirs)}) == 1:
        return {Relation(a * b) for a in ours.signs for b in theirs.signs}
    if "%" in printed.text and not value.in_hundredths:  # or "100 %" would be a quantity of one
        printed = printed._replace(amount=replace(theirs, scales=(0,)))
    powers = {*_POWERS, *(power - (value.form.scale or 0) for power in _POWERS)}
    powers |= {2, -2} if value.in_hundredths else set()
    return {
        Relation(-1 if given * shown < 0 else 1, power)
        for shown in pages.amounts_in(printed)
        for given in value.amounts
        if (power := 0 if not ours and _is_rounded(given, shown) else _power(given, shown))
        is not None
        and power in powers
    }


def _power(given: Decimal, shown: Decimal) -> int | None:
    """The power of ten by which two sizes differ, if they differ by nothing else."""
    power = given.adjusted() - shown.adjusted() if given else 0
    return power if abs(shown).scaleb(power) == abs(given) else None


def _is_rounded(given: Decimal, shown: Decimal) -> bool:
    """Whether one has more than cents, and the other is that to the cent. Zero is neither."""
    is_near = bool(given and shown) and abs(abs(given) - abs(shown)) <= _HALF_A_CENT
    return is_near and (given * 100 % 1 == 0) != (shown * 100 % 1 == 0)
