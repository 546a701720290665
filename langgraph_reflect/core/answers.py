"""Reading an answer out of free text, so that two wordings of it compare equal."""

import re
import unicodedata

NUMBER_WORDS = {
    word: number
    for number, word in enumerate(
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
        "fifteen sixteen seventeen eighteen nineteen twenty".split()
    )
}
_TENS = {
    word: 10 * number
    for number, word in enumerate(
        "twenty thirty forty fifty sixty seventy eighty ninety".split(), 2
    )
}
_SPELLED_TENS = re.compile(
    rf"\b({'|'.join(_TENS)})(?:[- ](one|two|three|four|five|six|seven|eight|nine))?\b"
)
# A number keeps its sign and inner punctuation: 2.50 is not 250, and 1/2/24 is not 12/24.
_TOKEN = re.compile(r"(?:(?<!\S)-)?\d+(?:[.,/:-]\d+)*|[^\W\d_]+(?:'[^\W\d_]+)?")
_THOUSANDS = re.compile(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_DENIAL = re.compile(r"\b(?:no|not|none|nobody|cannot)\b|n't\b")
_NO_ANSWER = re.compile(
    r"\b(?:unanswerable|unknown|unreadable|illegible|unclear|unsure|sorry|unable to"
    r"|(?:cannot|can't|can not|could not|couldn't) (?:be )?(?:tell|determine|read|answer|say)\w*"
    r"|(?:do not|don't) know|no (?:idea|way to)|(?:hard|impossible|difficult) to (?:tell|say)"
    r"|not (?:sure|clear|certain|provided|specified|given|mentioned|available|possible))\b"
)
_NOT_IN_VIEW = re.compile(
    r"^(?:none|nothing|n a|no)$|\bnot (?:visible|shown|present|found|in)\b|^there (?:is|are) no\b"
    r"|\b(?:does not|doesn't) (?:show|contain|include|mention)\b"
)


def normalize(text: str) -> str:
    """Lower case, numbers as digits, and no punctuation or articles."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    text = _SPELLED_TENS.sub(lambda m: str(_TENS[m[1]] + NUMBER_WORDS.get(m[2], 0)), text)
    words = [
        word.replace(",", "") if _THOUSANDS.fullmatch(word) else str(NUMBER_WORDS.get(word, word))
        for word in _TOKEN.findall(text)
    ]
    return " ".join([word for word in words if word not in ("a", "an", "the")] or words)


def first_sentence(text: str) -> str:
    """Normalised."""
    return normalize(re.split(r"(?<=[.!?])\s|\n", text.strip(), maxsplit=1)[0])


def read_yes_no(text: str) -> bool | None:
    """An outright yes or no."""
    first = first_sentence(text).removeprefix("answer is ").removeprefix("answer ")
    if _NO_ANSWER.search(first):
        return None
    if text.startswith("{"):  # structured output with one flag
        flags = re.findall(r'": (true|false)\b', text)
        return flags[0] == "true" if len(flags) == 1 else None
    return {"yes": True, "yeah": True, "yep": True, "no": False, "nope": False}.get(
        first.partition(" ")[0]
    )


def read_presence(text: str) -> bool | None:
    """Yes or no, also when put as "There is a dog" or "I don't see one"."""
    outright = read_yes_no(text)
    first = first_sentence(text)
    if outright is not None or _NO_ANSWER.search(first):
        return outright
    if not re.search(r"\b(?:there(?:'s)?|see|visible|present|shows?|contains?)\b", first):
        return None
    if re.search(r"\b(?:but|only|although|though|might|may|could)\b", first):
        return None
    if _DENIAL.search(first):
        return False
    return True if re.match(r"there(?:'s| is| are)\b|i (?:can )?see\b", first) else None


def read_count(text: str) -> int | None:
    """The one number in the first sentence. Several different ones are ambiguous."""
    first = first_sentence(text)
    if _NO_ANSWER.search(first):
        return None
    numbers = {word for word in first.split() if word[-1].isdecimal()}
    if numbers:
        only = numbers.pop()
        return int(only) if not numbers and only.isdecimal() and len(only) < 16 else None
    if re.search(
        r"^(?:none|no)\b|\bthere (?:is|are) (?:no|none)\b|(?:not|n't) (?:see )?any\b", first
    ):
        return 0
    return 1 if re.search(r"\bsingle\b", first) else None


def read_text(text: str) -> str | None:
    """The normalised answer, unless the model says that it has none."""
    key = normalize(text)
    if not key or key == "n" or _NO_ANSWER.search(key) or _NOT_IN_VIEW.search(key):
        return None
    return key


def contains(key: str, part: str) -> bool:
    """Whether one normalised text holds another as whole words."""
    return f" {part} " in f" {key} "
