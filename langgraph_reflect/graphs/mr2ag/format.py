"""The four tokens of a model that was fine-tuned for mR²AG."""

import re

RETRIEVAL, NO_RETRIEVAL = "[Retrieval]", "[No Retrieval]"
RELEVANT, IRRELEVANT = "[Relevant]", "[Irrelevant]"
TOKENS = (RETRIEVAL, NO_RETRIEVAL, RELEVANT, IRRELEVANT)

_ANY = re.compile("|".join(map(re.escape, TOKENS)))


def without_tokens(reply: str) -> str:
    return _ANY.sub("", reply).strip()


def defused(text: str) -> str:
    """A passage that holds "[Relevant]" must not hand the model that token."""
    return _ANY.sub(lambda match: f"({match[0][1:-1]})", text)
