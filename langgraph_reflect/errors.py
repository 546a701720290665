"""The errors that callers can tell apart, and the checks that raise them."""

import logging
from collections.abc import Collection
from importlib.util import find_spec

logger = logging.getLogger("langgraph_reflect")


class InputError(ValueError):
    """A file, message or option cannot be used. The message is one line that names the cause."""


class UnreadableReply(Exception):
    """A model answered, but not in the form it was asked for."""


class BudgetSpent(Exception):
    """A run has used up its model calls or its seconds."""


class OutOfTime(BudgetSpent):
    """It is the seconds."""


class UnusedOption(UserWarning):
    """An option was given that the chosen method has no use for."""


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"unknown {name} {value!r}: choose from {', '.join(choices)}")


def check_version(place: object, found: object, known: int) -> None:
    """Of a stored format. Older versions are the caller's to migrate."""
    if isinstance(found, int) and found > known:
        raise InputError(f"{place}: version {found} needs a newer langgraph-reflect")


def require_extra(extra: str, *modules: str) -> None:
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise InputError(
            f"this needs {' and '.join(missing)}: "
            f'run pip install ".[{extra}]" in your langgraph-reflect checkout'
        )


def describe(error: BaseException) -> str:
    """The cause of a failure, on one line."""
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    text = " ".join(str(error).split())[:500]
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}".strip(": ")


def status_of(error: BaseException) -> int | None:
    """The HTTP status behind a client's error, which each provider keeps in another place."""
    holders = error, getattr(error, "response", None), error.__cause__
    codes = (getattr(each, key, None) for each in holders for key in ("status_code", "code"))
    return next((code for code in codes if isinstance(code, int)), None)
