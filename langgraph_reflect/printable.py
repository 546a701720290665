"""Making other people's text safe to show."""

import json
import re
import unicodedata

_NOT_PLAIN = re.compile(r"[^\t\n -~\u200c\u200d]")  # Persian and emoji need the two joiners


def printable(text: str) -> str:
    """The text without what could take over a terminal, or make one amount look like another.

    Control codes become U+FFFD. Direction marks and other invisible characters, which real text
    may hold, are spelt out as in JSON.
    """
    return _NOT_PLAIN.sub(_harmless, text.replace("\r\n", "\n"))


def _harmless(match: re.Match[str]) -> str:
    category = unicodedata.category(match[0])
    if category in ("Cc", "Cs"):
        return "\ufffd"
    return json.dumps(match[0])[1:-1] if category in ("Cf", "Zl", "Zp") else match[0]
