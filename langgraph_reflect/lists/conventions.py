"""How a key's values follow from their print, and a print written as the record would have it."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from datetime import date
from decimal import Decimal
from typing import Any

from langgraph_reflect.cache import cached_property
from langgraph_reflect.checking.records import steps_of
from langgraph_reflect.documents.page import Pages, Print, Word, keys_of
from langgraph_reflect.lists.layout import Layout, Missing
from langgraph_reflect.lists.prints import Relation, relations
from langgraph_reflect.lists.sides import Sides, names_its_side
from langgraph_reflect.lists.tables import Item, Leaf, Table, value_of
from langgraph_reflect.values.amounts import nearest
from langgraph_reflect.values.compare import like
from langgraph_reflect.values.dates import dates
from langgraph_reflect.values.meanings import powers_of
from langgraph_reflect.values.spellings import stands_for_nothing

_LONE_SIGNS = re.compile(r"^[^\w\s]+\s+(?=\w)|(?<=\S)\s+[^\w\s%]+$")


class Conventions:
    """What holds down a column, such as debits being negative, is right for each of its rows."""

    def __init__(self, table: Table, layout: Layout, pages: Pages) -> None:
        self._table, self._layout, self._pages = table, layout, pages
        self._relations: dict[tuple[str, bool], Counter[Relation]] = defaultdict(Counter)
        self._meanings: dict[tuple[str, str], Counter[Any]] = defaultdict(Counter)
        self._examples: dict[str, Any] = {}
        self._powers: dict[str, Counter[int]] = defaultdict(Counter)
        self._signed = {
            leaf.key for leaf in layout.places if min(leaf.value.amounts, default=0) < 0
        }
        self._defaults: dict[str, Counter[Any]] = defaultdict(Counter)
        self.sides = Sides(layout, pages, self._signed)
        for leaf, place in layout.places.items():
            if not (place.found or place.instead):
                self._defaults[leaf.key][leaf.value.given] += 1
            if place.found:
                self._examples.setdefault(leaf.key, leaf.value.given)
            if place.found and leaf.value.kind == "number" and any(leaf.value.amounts):
                own = relations(leaf.value, place.found, pages)
                self._relations[leaf.key, place.is_usual].update(self._net(leaf, place.found, own))
                self._powers[leaf.key].update(relation.power for relation in own)
            if place.instead and leaf.value.kind == "text":
                self._meanings[leaf.key, _plain(place.instead)][leaf.value.given] += 1

    def holds(self, item: Item, leaf: Leaf, found: Print, is_usual: bool) -> bool:
        """Whether an amount has the sign and scale that its column gives that print."""
        if leaf.value.kind != "number" or not any(leaf.value.amounts):
            return True
        usual, own = self._relation(leaf.key, is_usual), self._own(leaf, found)
        if usual in own or leaf.key in self._signed:
            return usual in own
        if usual._replace(sign=-usual.sign) in own and names_its_side(item):
            return True
        if self.sides.sign_of(leaf.key, found):
            return False
        # A key that leaves out every minus has no sign to turn where none is printed.
        return usual._replace(sign=1) in own

    def may_have_either_sign(self, leaf: Leaf, found: Print, is_usual: bool) -> bool:
        """Whether only its sign differs, in a column that has debits and credits and no signs."""
        usual, counts = self._relation(leaf.key, is_usual), self._relations[leaf.key, is_usual]
        turned = usual._replace(sign=-usual.sign)
        if turned not in self._own(leaf, found) or self.sides.is_shown(leaf.key):
            return False
        has_two_columns = bool(self._relations[leaf.key, not is_usual])
        return not has_two_columns and (usual.sign < 0 or counts[turned] > 1 or counts.total() < 3)

    def is_abbreviated(self, leaf: Leaf, printed: Print | None) -> bool:
        """Whether other rows print a text's first letters, as "H" for "high", and this does not."""
        letters = "".join(leaf.value.keys)
        if printed and letters.startswith(_plain(printed)):
            return False
        shorts = (letters[:size] for size in range(1, len(letters)))
        return any(
            self._meanings.get((leaf.key, short), Counter())[leaf.value.given] > 1
            for short in shorts
        )

    def over(self, key: str, word: Word) -> Print | None:
        """For a key that is printed once for several rows, its last print before this word."""
        prints = self._shared.get(key, [])
        at = bisect_right(prints, word.row, key=lambda printed: printed.row)
        return prints[at - 1] if at else None

    def stands_for(self, key: str, printed: Print) -> Any:
        """The value that most items give for this print, as "high" for "H". None if none does."""
        counts = self._meanings.get((key, _plain(printed)), Counter()).most_common(2)
        is_clear = counts and counts[0][1] > max(1, counts[-1][1] * (len(counts) > 1))
        return counts[0][0] if is_clear else None

    def written(self, key: str, printed: Print, old: Any = None, is_usual: bool = True) -> Any:
        """A print in the type and form of a key's values. None if it has none."""
        example = self._examples.get(key) if old is None else old
        kind = self._table.kind_of(key) if old is None or not printed.amount else "number"
        if stands_for_nothing(printed.text):
            return None
        if kind == "date":
            days = self._pages.dates_in(printed, str(example)) or _in_the_year(printed, example)
            return like("date", example or "2000-01-01", printed.text, days) if days else None
        is_a_number = isinstance(example, int | float) or (
            example is None and self._is_a_figure(key, printed)
        )
        if not is_a_number:
            text, form = _LONE_SIGNS.sub("", printed.text), self._table.form_of(key)
            is_coded = isinstance(example, str) and (form.code or form.options)
            coded = like("text", example, text, form=form) if is_coded else text
            return coded if coded != text else self.stands_for(key, printed) or text
        sign, power = self._relation(key, is_usual)
        amounts, form = self._pages.amounts_in(printed), self._table.form_of(key)
        if printed.amount and printed.amount.unit and form.unit:
            amounts = {*self._pages.meaning_of(printed, form).sure}
        if powers := self._captioned(key, printed):
            power = max(powers, key=self._powers[key].__getitem__)
        if side := self.sides.sign_of(key, printed):
            amounts = {side * abs(each) for each in amounts}
        options = {sign * each.scaleb(power) for each in amounts}
        options = set(map(abs, options)) if sign < 0 and key not in self._signed else options
        if (amount := nearest(options, Decimal(str(example or 1)))) is None:
            return None
        return int(amount) if isinstance(example, int) and amount == int(amount) else float(amount)

    def item_from(self, missing: Missing) -> Any:
        """The item as it is read from a row's cells."""
        item: dict[str, Any] = {}
        for key in self._table.keys:
            if any(other.startswith(f"{key}/") for other in self._table.keys):
                continue  # an object that one item gave as null
            prints = missing.cells.get(key) or filter(None, [self.over(key, missing.words[0])])
            values = [self.written(key, printed) for printed in prints]
            *path, last = ["", *steps_of(key.removesuffix("/*"))]
            holder = item
            for step in path:
                holder = holder.setdefault(step, {})
            is_a_list = key.endswith("/*")
            holder[last] = (
                [v for v in values if v is not None]
                if is_a_list
                else next(iter(values), self._default(key))
            )
        is_a_row = self._table.items and isinstance(self._table.items[0].given, list)
        return list(item[""].values()) if is_a_row else item.get("")

    @cached_property
    def _shared(self) -> dict[str, list[Print]]:
        """The prints of each key that nearly all items fill, several of them from one print."""
        found: dict[str, Counter[Print]] = defaultdict(Counter)
        for leaf, place in self._layout.places.items():
            found[leaf.key].update([place.found] if place.found else [])
        return {
            key: sorted(own, key=lambda printed: printed.row)
            for key, own in found.items()
            if own.total() > max(len(own) + 1, 0.8 * len(self._table.keys[key]))
        }

    def _own(self, leaf: Leaf, found: Print) -> set[Relation]:
        return self._net(leaf, found, relations(leaf.value, found, self._pages))

    def _net(self, leaf: Leaf, found: Print, own: set[Relation]) -> set[Relation]:
        """The relations once a caption's scale and a mark's side are allowed for."""
        if not isinstance(leaf.value.given, str) and (powers := self._captioned(leaf.key, found)):
            own = {each._replace(power=0) for each in own if each.power in powers}
        if (side := self.sides.sign_of(leaf.key, found)) is None:
            return own
        return {each._replace(sign=-side if min(leaf.value.amounts) < 0 else side) for each in own}

    def _captioned(self, key: str, printed: Print) -> list[int]:
        """The powers of ten that a caption allows a print, the likeliest first."""
        setting = self._pages.setting_of(printed)
        if not (printed.amount and setting.power) or printed.amount.scales != (0,):
            return []
        sure, possible = powers_of(printed.amount, self._table.form_of(key), setting)
        return [*sorted(sure), *possible]

    def _default(self, key: str) -> Any:
        """What nearly all items give for a key when nothing is printed for it, such as 0."""
        counts = self._defaults[key]
        return next(
            (v for v, n in counts.most_common(1) if n >= max(2, 0.9 * counts.total())), None
        )

    def _is_a_figure(self, key: str, printed: Print) -> bool:
        """For a key with no value yet: by its schema, or else by how the others keep amounts."""
        if self._table.nodes_of(key):
            return self._table.kind_of(key) == "number"
        has_numbers = any(isinstance(each, int | float) for each in self._examples.values())
        return has_numbers and value_of(printed.text).kind == "number"

    def _relation(self, key: str, is_usual: bool) -> Relation:
        """The commonest, unless it is too rare or too odd to be meant."""
        counts = self._relations[key, is_usual]
        usual = max(counts, key=lambda each: (counts[each], each == Relation()), default=Relation())
        shared = sum(others[usual] for others in self._relations.values())
        is_told = usual.sign < 0 and re.search(
            r"(?i)negative|debit|discount", key + self._table.description_of(key)
        )
        return usual if shared > 1 or is_told else Relation()


def _in_the_year(printed: Print, example: Any) -> set[date]:
    """A day and month, in the year that puts them nearest to another date of their column."""
    if not (known := min(dates(example or ""), default=None)):
        return set()
    mark = "/" if "/" in printed.text else " "
    options = [dates(f"{printed.text}{mark}{known.year + more}") for more in (-1, 0, 1)]
    days = [day for each in options for day in each]
    return {min(days, key=lambda day: abs(day - known))} if days else set()


def _plain(printed: Print) -> str:
    return "".join(keys_of(printed.text))
