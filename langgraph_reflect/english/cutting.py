"""Taking words out of a sentence so that it still reads: a list item, or else a clause.

The rules are patterns over a sentence's shape, which has one character for each word, from the two
tables below. That of "A dog sits on the GONE" is `DNVLDX`.
"""

import re

from langgraph_reflect.english.parts_of_speech import tags_of
from langgraph_reflect.english.tagging import tagged
from langgraph_reflect.english.words import GONE
from langgraph_reflect.limits import LONGEST_SENTENCE

_SHAPE_OF_WORD = {
    word: shape
    for shape, words in {
        "X": GONE,
        ",": ",",
        "&": "and or",
        ";": "; but while whereas",
        "W": "which who that where such including",
        "o": "of",
        "w": "with",
        "L": "near next beside behind under on in at by inside close",
    }.items()
    for word in words.split()
}
_SHAPE_OF_TAG = {
    tag: shape
    for shape, tags in {
        "D": "DT PRP$ CD",
        "J": "JJ JJR JJS",
        "N": "NN NNS",
        "V": "VB VBP VBZ VBD MD",
        "G": "VBG",
        "E": "VBN",
        "P": "IN",
        "R": "RB",
        "S": "PRP EX",
    }.items()
    for tag in tags.split()
}

_NOUN = r"D*(?:J[,&]?)*N*[NX]"
_ITEM = rf"(?:D+J*No(?!D))?{_NOUN}"  # also "a line of cars"
_LIST = re.compile(rf"{_ITEM}(?:(?:,{_ITEM})+,?)?&{_ITEM}")
_BETWEEN_CLAUSES = re.compile(r",?(?:;|&(?=[DS]))")
_AN_ASIDE = re.compile(r"[^V]*?(?P<it>,[WwG][^,]*X[^,]*,)")  # "A man, who has X, walks"
_AN_OPENING = re.compile(r"(?P<it>[LPw][^V,]*X[^V,]*,).*V")  # "Next to X, a man walks"
_OF_THE_SUBJECT = re.compile(rf"[^V]*N(?P<it>[GE]?[GLPw]+{_NOUN})(?<=X)V")  # "A dog on X is"
# What can go from here to the end: ", which", "and holds", ", one near", "placed on", "holding".
_AN_ADDITION = re.compile(r",?(?:[W;]|&[GVDS])|,D*R?[GEL]|,?R?[GE]?[LwP]*[Lw]|(?<=N)G")
# A sentence may end on a noun, "is brown" or "sitting together", but not on ", with its head".
_ENDS_WHOLE = re.compile(r"(?!.*,w[DJN]*$).*(?:[NX]R?|[V&]R?J|[GEL]R)")
_LEANS_ON_IT = re.compile(r"(?:the other|others?|another|it|they)\b")
_ENDING = re.compile(r"[.!?;:]*[\"')\]]*$")


def cut_out(sentence: str) -> str:
    """Without each `GONE` and what depends on it. Empty if nothing that is left is a sentence."""
    body = _ENDING.sub("", sentence) if len(sentence) <= LONGEST_SENTENCE else ""
    body, ending = _cut(body), sentence[len(body) :]
    if not sentence[0].islower():
        body = body[:1].upper() + body[1:]
    return body and body + ending


def agreeing_with_one(before: str, after: str) -> tuple[str, str]:
    """The words around a subject that has become singular, with their verb made singular too."""

    def singular(match: re.Match[str]) -> str:
        verb = match[0]
        if tags_of(["they", verb])[1] not in ("VB", "VBP") and verb != "were":
            return verb
        regular = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(ch|sh|s|x|o)$", r"\1e", verb)) + "s"
        return {"are": "is", "were": "was", "have": "has"}.get(verb, regular)

    before = re.sub(r"\b([Tt]here) are( also)? $", r"\1 is\2 ", before)
    return before, re.sub(r"(?<=^ )[a-z]+", singular, after)


def _cut(text: str) -> str:
    while GONE in text:
        text = _without_item(text) or _without_clause(text)
    return text


def _shape(text: str) -> str:
    shape = "".join(
        _SHAPE_OF_WORD.get(word.text) or _SHAPE_OF_TAG.get(word.tag, "?") for word in tagged(text)
    )
    # After "which" or "to" it is no main verb.
    return re.sub("(?<=[WPL])V(?:&V)?", lambda verbs: verbs[0].lower(), shape)


def _parts(text: str, first: int, last: int) -> tuple[str, str, str]:
    """The text before a run of words, the run, and the text after it."""
    words = tagged(text)
    start, end = len(text[: words[first].start].rstrip("*")), words[last - 1].end
    end = len(text) - len(text[end:].lstrip("*"))
    return text[:start], text[start:end], text[end:]


def _without_item(text: str) -> str | None:
    """None unless the last `GONE` is an item of a list."""
    shape = _shape(text)
    at = shape.rindex("X")
    if not (found := next((m for m in _LIST.finditer(shape) if m.start() <= at < m.end()), None)):
        return None
    clause = re.split("[,;]", shape[: found.start()])[-1], re.split("[,;]", shape[found.end() :])[0]
    before, listed, after = _parts(text, *found.span())
    # "He sits on a bench and a dog lies nearby" is two clauses.
    if (clause[0] and "V" in clause[1]) or re.search(r"(?i)\b(?:between|both|either) $", before):
        return None
    items = (item.span() for item in re.compile(_ITEM).finditer(shape, *found.span()))
    *others, last = (_parts(text, start, end)[1] for start, end in items if not start <= at < end)
    if others:
        comma = "," if len(others) > 1 and ",&" in found[0] else ""
        link = "or" if " or " in listed else "and"
        return f"{before}{', '.join(others)}{comma} {link} {last}{after}"
    if re.fullmatch("D.*X&J*N", found[0]) and tagged(last)[-1].tag != "NNS":
        return None  # of "a horse and cart", the cart would have no article
    if at == found.end() - 1 and clause[0].endswith("L"):
        after = ""  # in "lights on the walls and a TV nearby", only the TV is nearby
    if re.match(r"(?i)(?:an?|one) (?!few|couple)|the \w+[^s]$", last):
        before, after = agreeing_with_one(before, after)
    elif tagged(last)[-1].tag == "NNS" and " of " not in last:
        before = re.sub(r"\b([Tt]here) is( also)? $", r"\1 are\2 ", before)
    return before + last + after


def _without_clause(text: str) -> str:
    """Without the least that holds the last `GONE`, and leaves a sentence."""
    shape = _shape(text)
    at = shape.rindex("X")
    for join in _BETWEEN_CLAUSES.finditer(shape):
        if "V" in shape[: join.start()] and re.match("[^,]*V", shape[join.end() :]):
            first, link, second = _parts(text, *join.span())
            kept = [_cut(first.rstrip()), _cut(second.lstrip())]
            if not kept[0] and _LEANS_ON_IT.match(kept[1]):
                return ""
            return f"{first[len(first.rstrip()) :]}{link} ".join(filter(None, kept))
    for pattern in _AN_ASIDE, _AN_OPENING, _OF_THE_SUBJECT:
        if part := pattern.match(shape):
            before, _, after = _parts(text, *part.span("it"))
            return (before.rstrip() + after).lstrip()
    for start in range(at - 1, 0, -1):
        is_a_sentence = "V" in shape[:start] or "V" not in shape
        if (
            is_a_sentence
            and _AN_ADDITION.match(shape, start)
            and _ENDS_WHOLE.fullmatch(shape[:start])
        ):
            return _parts(text, start, start + 1)[0].rstrip()
    return ""
