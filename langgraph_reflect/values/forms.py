"""What a field's key and schema say of how its value is written: its scale, unit, sign or code."""

import re
from dataclasses import dataclass
from typing import Literal

from langgraph_reflect.cache import cached_property
from langgraph_reflect.values.captions import scale_named_in
from langgraph_reflect.values.durations import unit_named
from langgraph_reflect.values.scales import power_of

CodeKind = Literal["country", "currency", "language"]

_IN_CENTS = re.compile(
    r"^[a-z ]*(?<!and )(?<!not )\b(?:cents|minor)\.|(?<!not )\bin (?:\w+ )?(?:cents|pence)\b"
    r"|(?:minor|smallest) (?:\w+ )?unit"
)
_SHORT_SCALES = {"k": 3, "m": 6, "mm": 6, "b": 9}
_MEASURES = re.compile(r"\b(?:length|width|height|depth|distance|area|size|diameter|elevation)\b")
_AS_PRINTED = re.compile(
    r"\bas[ -](?:it |they )?(?:is |are )?(?:printed|shown|written|reported|stated|presented|is\b"
    r"|displayed|appears?)|verbatim|unscaled|(?:not|n't|without|never) (?:\w+ )?(?:scal|multipl)"
    r"|\b(?:reporting|reported|stated|document's|statement's) (?:unit|scale)|wie (?:ab)?gedruckt"
)
_IN_FULL = re.compile(r"convert|multipl|\bfull\b|\bactual\b|\bwhole\b|\bnot in\b|\bscaled\b")
_CODES: dict[CodeKind, re.Pattern[str]] = {
    "currency": re.compile(r"currenc|4217|\bccy\b|w[aä]e?hrung|devise|moneda|valuta"),
    "language": re.compile(r"languag|\blang\b|locale|\b639|tongue|sprache|langue|idioma|lingua"),
    "country": re.compile(r"countr|nation|citizen|3166|origin\b|\bland\b|staat|pays|pa[ií]s"),
}
_A_SIDE = {
    "credit": r"credits?|refund\w*|overpa\w+|\bcr\b",
    "debit": r"debits?|overdra\w+|withdraw\w+|\bdr\b",
}


@dataclass(frozen=True)
class FieldForm:
    """A field, as far as it bears on how its value is spelt."""

    name: str = ""
    description: str = ""
    options: tuple[str, ...] = ()
    """The members of its enum."""
    context: str = ""
    """What is said of the whole record: the question, its parents' descriptions, and its units."""

    @cached_property
    def key(self) -> str:
        """The name's words, in small letters and with spaces between them."""
        return re.sub(r"(?<=[a-z])(?=[A-Z])|[_/-]+", " ", self.name).lower().strip()

    @cached_property
    def text(self) -> str:
        """The key and the description, in small letters."""
        return f"{self.key}. {self.description.lower()}"

    @cached_property
    def scale(self) -> int | None:
        """The power of ten in which it counts, if it names one: -2 for cents."""
        if _IN_CENTS.search(self.text):
            return -2
        *others, last = self.key.split() or [""]
        short = _SHORT_SCALES.get(last) if others and not _MEASURES.search(self.key) else None
        named = (power_of(word) for word in self.key.split())
        in_key = scale_named_in(self.key) or next(filter(None, named), short)
        return in_key or scale_named_in(self.description, loosely=True)

    @cached_property
    def may_be_in_full(self) -> bool:
        """Whether its description may name a scale only to have it multiplied out."""
        return bool(_IN_FULL.search(self.description.lower()))

    @cached_property
    def records_scale(self) -> int | None:
        return scale_named_in(self.context, loosely=True)

    @cached_property
    def is_as_printed(self) -> bool:
        """Whether its figure is asked for as the page has it."""
        is_asked = _AS_PRINTED.search(f"{self.text} {self.context.lower()}")
        return bool(is_asked or re.search(r"\bprinted\b", self.text))

    @cached_property
    def may_be_as_printed(self) -> bool:
        """As where the question is for "only what is printed"."""
        return bool(re.search(r"\bprinted\b", self.context.lower()))

    @cached_property
    def unit(self) -> str:
        """The unit of time in which it counts, as `term_months` does. Empty if it has none."""
        described = re.findall(r"\b(?:in|of) (?:\w+ )??([a-z]+s)\b", self.description.lower())
        for word in (*re.split(r"\b(?:per|pro|par|por)\b", self.key)[0].split(), *described):
            unit = unit_named(word) if len(word) > 2 else None
            if unit and word != unit.name:  # a `fiscal_year` is no length
                return unit.name
        return ""

    @cached_property
    def negative_side(self) -> str:
        """`credit` or `debit`, if its description says that this one is negative."""
        for clause in re.split(r"[.;,]| and | but ", self.description.lower()):
            sides = [side for side, words in _A_SIDE.items() if re.search(words, clause)]
            if len(sides) == 1 and re.search("negative|minus", clause):
                return sides[0]
        return ""

    @cached_property
    def code(self) -> CodeKind | None:
        """What it names, if ISO has codes for that."""
        texts = self.key, self.text
        return next((kind for text in texts for kind in _CODES if _CODES[kind].search(text)), None)


ANY_FIELD = FieldForm()
"""For a value of which nothing more is known."""
