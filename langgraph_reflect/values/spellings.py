"""Other ways in which a record's text may be printed."""

import re
from collections.abc import Iterable, Iterator
from datetime import date

from langgraph_reflect.values.amount_tokens import amount_tokens
from langgraph_reflect.values.amounts import token_of
from langgraph_reflect.values.characters import unaccented
from langgraph_reflect.values.durations import ends_with_a_unit, from_iso, unit_at
from langgraph_reflect.values.forms import ANY_FIELD, FieldForm
from langgraph_reflect.values.iso_codes import codes_for, countries_holding, is_a_code, names_for
from langgraph_reflect.values.meanings import lengths_of
from langgraph_reflect.values.spelled_amounts import spelled_tokens

_WITHOUT_MARKS = str.maketrans({"ß": "ss", "œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "đ": "d"})
_SPELT_OUT = _WITHOUT_MARKS | str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_WORD = re.compile(r"[^\W\d_]+")
_TIME = re.compile(r"(\d\d?):(\d\d)(:\d\d)?(?: ?([ap])\.?m\.?)?")
_MONTH = re.compile(r"([12]\d{3})-(0[1-9]|1[0-2])")
_PHONE = re.compile(r"\+\d[\d ()./-]{7,}")
NUMBER_SIGN = r"(?:#|№|\b(?i:n[or]\b\.?|n[°º])|\bN[or](?=\d))"
"""What says that an identifier follows, and is no part of it."""
_LEADING_SIGN = re.compile(rf"^{NUMBER_SIGN}[:# ]*(?=\S*\d)")
_A_NAME = re.compile(r"(?:[^\W\d_][.'\u2019-]?)+(?:,? (?:[^\W\d_][.'\u2019-]?)+){1,4}")
_A_PERSON = re.compile(
    r"name|holder|patient|employee|applicant|insured|tenant|passenger|author|person|customer"
)
_NOTHING = re.compile(r"n/a|n\.a\.?|none|null|nil|unknown|not (?:available|applicable|specified)")


def stands_for_nothing(text: str) -> bool:
    """What a model writes where the schema allows no null."""
    return bool(_NOTHING.fullmatch(text.strip().lower()))


def without_number_sign(text: str) -> str:
    """An identifier without a leading "#" or "No."."""
    return _LEADING_SIGN.sub("", text)


def other_spellings(text: str, page: Iterable[str], form: FieldForm = ANY_FIELD) -> list[str]:
    """Such as "Straße" for "Strasse", "2:30 pm" for "14:30", or "Österreich" for the country AT.

    `page` is the printed rows.
    """
    rows, given, text = list(page), text.strip(), text.strip().lower()
    others = [*_of_words(text, rows), *_of_a_time(text), *_of_a_month(text), *_of_a_phone(text)]
    others += [*_of_a_code(given, rows, form), *_of_a_name(text, rows, form)]
    others += [*_of_a_length(from_iso(given), rows), without_number_sign(text)]
    return [other for other in dict.fromkeys(others) if other != text]


def name_orders(name: str) -> list[str]:
    """With a comma after each possible surname: "Doe, John". One that has it is turned back."""
    if not _A_NAME.fullmatch(name) or name.count(",") > 1:
        return []
    if "," in name:
        return [" ".join(reversed(name.split(", ")))]
    words = name.split()
    return [f"{' '.join(words[at:])}, {' '.join(words[:at])}" for at in range(1, len(words))]


def _of_a_name(text: str, rows: list[str], form: FieldForm) -> Iterator[str]:
    """Without its comma, another order is the same name only in a field for a person."""
    if not (orders := name_orders(text)):
        return
    printed = "\n".join(rows).lower().replace(", ", ",").replace("/", ",")
    is_a_person = "," in text or _A_PERSON.search(form.key)
    for order in orders:
        if order.replace(", ", ",") in printed or (
            is_a_person and order.replace(",", "") in printed
        ):
            yield order


def _of_a_code(text: str, rows: list[str], form: FieldForm) -> Iterator[str]:
    """The names and other codes that are printed as words of their own, the longest first."""
    if not form.code or len(codes := codes_for(form.code, text)) != 1:
        return
    printed = "\n".join(rows)
    plain = unaccented(printed.replace(".", ""))
    for name in sorted(names_for(form.code, min(codes)), key=len, reverse=True):
        # Only its capitals tell the code "AT" from a word.
        is_coded = is_a_code(name) and name.isupper()
        sought, among = (name, printed) if is_coded else (unaccented(name.replace(".", "")), plain)
        is_a_word = is_a_code(name) and form.code == "language"
        if is_a_word or sought not in among:
            continue
        for longer in countries_holding(sought, min(codes)) if form.code == "country" else ():
            among = among.replace(longer, "")
        if re.search(rf"\b{re.escape(sought)}\b", among):
            yield name


def _of_a_length(text: str, rows: list[str]) -> Iterator[str]:
    """As "thirty (30) days" is for "30 days"."""
    if not (own := token_of(text)) or not (own.unit and ends_with_a_unit(text)):
        return
    for row in rows:
        for token in (*amount_tokens(row), *spelled_tokens(row)):
            unit = unit_at(row, token.end) if token.unit else None
            if unit and lengths_of(token, own.unit) == lengths_of(own, own.unit):
                yield row[token.start : unit.end].lower()


def _of_words(text: str, page: Iterable[str]) -> Iterator[str]:
    tables = _WITHOUT_MARKS, _SPELT_OUT
    words = (word for row in page if not row.isascii() for word in _WORD.findall(row.lower()))
    printed = {word.translate(table): word for word in words for table in tables}
    respelt = _WORD.sub(lambda word: printed.get(word[0], word[0]), text)
    for each in (respelt, *map(text.translate, tables)):
        yield from (each, re.sub(" (?:and|und|et) ", " & ", each), each.replace(" & ", " and "))


def _of_a_time(text: str) -> Iterator[str]:
    if not (found := _TIME.fullmatch(text)):
        return
    hour, minute, seconds, half = int(found[1]), found[2], found[3] or "", found[4]
    hour = hour % 12 + 12 * (half == "p") if half else hour
    for end in (seconds, "") if seconds == ":00" else (seconds,):
        yield from (f"{hour:02}:{minute}{end}", f"{hour}h{minute}{end}")
        for width in (1, 2):
            yield f"{hour % 12 or 12:0{width}}:{minute}{end} {'pm' if hour > 11 else 'am'}"


def _of_a_month(text: str) -> Iterator[str]:
    if found := _MONTH.fullmatch(text):
        day = date(int(found[1]), int(found[2]), 1)
        yield from map(day.strftime, ("%m/%Y", "%m/%y", "%b %Y", "%B %Y"))


def _of_a_phone(text: str) -> Iterator[str]:
    """As it is dialled at home. A country's code has up to three digits, and only 1 takes no 0."""
    if not _PHONE.fullmatch(text):
        return
    digits = re.sub(r"\D", "", text.replace("(0)", ""))
    yield f"00{digits}"
    if digits.startswith("1"):
        yield digits[1:]
    else:
        yield from (f"{code}0{digits[n:]}" for n in (1, 2, 3) for code in ("", digits[:n]))
