"""Yes or no, as a word in many languages."""

_YES = "yes true ja oui sí si sì sim tak ano да так ναι evet نعم כן हाँ ya có はい 是 是的 네 예"
_NO = (
    "no false nein non não nee nej nie ne нет ні όχι hayır لا לא नहीं tidak không "
    "いいえ 否 不是 아니요"
)
_AROUND = " \n.,!*\"'。"


def yes_or_no(text: str) -> bool | None:
    """If it is that one word."""
    word = text.strip(_AROUND).casefold()
    return True if word in _YES.split() else False if word in _NO.split() else None
