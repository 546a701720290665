"""Whether print ties a value to an argument of a tool's call. To be printed is not enough."""

from decimal import Decimal

from langgraph_reflect.documents.labels import OWED, Fit
from langgraph_reflect.documents.search import Search, ValueMatch
from langgraph_reflect.values.amounts import CASH_ROUNDING


def is_tied(search: Search, printed: ValueMatch) -> bool:
    """Whether its label names the argument, and no other value has as good a claim to that."""
    wanted = search.wanted
    if search.kind == "text" or wanted.is_an_identifier:
        is_unlabelled = search.kind != "text" and printed.fit <= Fit.NONE
        return not (is_unlabelled or wanted.is_anothers(printed.label, strictly=True))
    if search.kind == "number" and "total" in wanted.words:
        return _is_the_total(search, printed)
    # "Total includes VAT" stands before the tax.
    if printed.fit < (Fit.PARTLY if "tax" in wanted.words else Fit.FULLY):
        return False
    own = wanted.directness(printed.label)
    return all(wanted.directness(other.label) <= own for other in search.labelled)


def _is_the_total(search: Search, printed: ValueMatch) -> bool:
    wanted = search.wanted
    others = [other for other in search.labelled if _is_alone(other) and _size(other)]
    if not _is_alone(printed):
        return False
    if printed.fit < Fit.FULLY:
        row, start, _ = printed.spans[0]
        is_own = any(map(wanted.is_own, (printed.label, printed.part.sheet.texts[row][:start])))
        is_the_only = not (search.labelled or search.parts)
        return wanted.is_plain_money and printed.fit > Fit.OTHER and is_own and is_the_only
    own = wanted.directness(printed.label)
    if not own and not printed.part.contents.is_like_the_rest(printed.text):  # "Total items 3"
        return False

    def is_as_good(other: ValueMatch) -> bool:
        """Of two alike the later one holds, as after a discount or a rounding."""
        if (theirs := wanted.directness(other.label)) != own:
            return theirs > own or (own < OWED and _size(other) > _size(printed) - CASH_ROUNDING)
        is_earlier = other.part is printed.part and other.spans[0].row < printed.spans[0].row
        return not is_earlier

    return not any(map(is_as_good, others))


def _is_alone(printed: ValueMatch) -> bool:
    """Whether its label has no other amount, as the "Total" of a table of taxes has."""
    contents, span = printed.part.contents, printed.spans[0]
    label = contents.label_of(span)
    return not any(
        other.span.row == span.row
        and other.span != span
        and not (other.nats or "%" in other.text)
        and contents.is_like_the_rest(other.text)
        and contents.label_of(other.span)[:2] == label[:2]
        and not contents.amounts_in(other.text) & contents.amounts_in(printed.text)
        for other in contents.amounts
    )


def _size(printed: ValueMatch) -> Decimal:
    return max(map(abs, printed.part.contents.amounts_in(printed.text)), default=Decimal(0))
