"""The sums by which an identifier shows that it was miscopied. None if it has another shape."""

import re


def iban_holds(text: str) -> bool | None:
    if not re.fullmatch("[A-Z]{2}[0-9]{2}[A-Z0-9]{10,30}", code := _compact(text)):
        return None
    return int("".join(str(int(each, 36)) for each in code[4:] + code[:4])) % 97 == 1


def ean_holds(text: str) -> bool | None:
    """Also of a UPC, a GTIN or a 13-digit ISBN. Leading zeros change nothing."""
    if not re.fullmatch("[0-9]{8}|[0-9]{12,14}", code := _compact(text)):
        return None
    return sum(int(each) * (3 if n % 2 else 1) for n, each in enumerate(code[::-1])) % 10 == 0


def luhn_holds(text: str) -> bool | None:
    """Of a payment card's number, or a phone's IMEI."""
    if not re.fullmatch("[0-9]{13,19}", code := _compact(text)):
        return None
    doubled = (int(each) * (2 if n % 2 else 1) for n, each in enumerate(code[::-1]))
    return sum(sum(divmod(each, 10)) for each in doubled) % 10 == 0


def _compact(text: str) -> str:
    return re.sub(r"[\s-]", "", text).upper()
