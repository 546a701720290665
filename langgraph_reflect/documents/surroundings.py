"""What the rest of a sheet says of one amount on it."""

import re
from collections.abc import Mapping

from langgraph_reflect.cache import cached_property
from langgraph_reflect.documents.scaled import Captions
from langgraph_reflect.documents.sheet import Sheet, Span
from langgraph_reflect.values.amount_tokens import Amount
from langgraph_reflect.values.meanings import Setting

_ASKS_FOR_PAYMENT = re.compile(
    r"(?i)(?:amount|balance|total|payment) (?:now )?(?:due|payable|owing)|due date|minimum payment"
    r"|please pay|to pay\b|zu zahlen|à payer|a pagar"
)
_A_CLAUSE = re.compile(r"(?:§ ?|(?i:section|clause|article) )?(?:\(\d\d?\)|\d\d?[.)]) +[^\W\d_]{2}")
_A_SENTENCE = re.compile(r"(?:[^\W\d_]+ ){3}$")


class Surroundings:
    def __init__(self, sheet: Sheet, amounts: Mapping[Span, Amount]) -> None:
        self._sheet, self.captions = sheet, Captions(sheet, amounts)

    def setting_of(self, span: Span, amount: Amount) -> Setting:
        row = self._sheet.texts[span.row]
        clause = _A_CLAUSE.match(row)
        is_in_brackets = row[span.start] == "(" and amount.signs == (-1,)
        is_in_a_sentence = is_in_brackets and bool(_A_SENTENCE.search(row, 0, span.start))
        return self.captions.setting_of(span, amount)._replace(
            is_on_a_bill=bool(amount.side) and self._asks_for_payment,
            is_in_brackets=is_in_brackets,
            is_an_aside=is_in_brackets and amount.is_money and is_in_a_sentence,
            is_a_clause_number=bool(clause and span.end < clause.end() and not amount.unit),
        )

    @cached_property
    def _asks_for_payment(self) -> bool:
        return any(map(_ASKS_FOR_PAYMENT.search, self._sheet.texts))
