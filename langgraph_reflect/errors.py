"""The errors that callers can tell apart, and the checks that raise them."""

import logging
from collections.abc import Collection, Iterator, Mapping
from importlib.util import find_spec

from langgraph_reflect.printable import printable

logger = logging.getLogger("langgraph_reflect")

# By name, since none of these packages need be installed.
_LOST_CONNECTIONS = frozenset(
    "builtins.ConnectionError builtins.TimeoutError httpx.TransportError httpx2.TransportError "
    "botocore.ConnectionError botocore.HTTPClientError botocore.IncompleteReadError "
    "openai.APIConnectionError anthropic.APIConnectionError aiohttp.ClientConnectionError "
    "aiohttp.ClientPayloadError requests.ConnectionError requests.Timeout urllib3.ProtocolError "
    "urllib3.TimeoutError".split()
)
# AWS throttles under more than one status, and a fault within a stream has none.
_AWS_STATUSES = {
    "throttl": 429,
    "toomanyrequests": 429,
    "modeltimeout": 408,
    "internalserver": 500,
    "modelstreamerror": 500,
    "serviceunavailable": 503,
    "validation": 400,
}
_MOST_CAUSES = 8


class InputError(ValueError):
    """A file, message or option cannot be used. The message is one line that names the cause."""

    def __str__(self) -> str:
        return printable(super().__str__())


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
    text = printable(" ".join(str(error).split())[:500])
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}".strip(": ")


def status_of(error: BaseException) -> int | None:
    """The HTTP status behind a client's error, which each provider keeps in another place."""
    codes = (code for cause in _with_causes(error) for code in _codes_in(cause))
    return next((code for code in codes if isinstance(code, int)), None)


def is_lost_connection(error: BaseException) -> bool:
    """Whether a connection failed, broke or timed out, in any provider's client."""
    kinds = (kind for cause in _with_causes(error) for kind in type(cause).__mro__)
    names = (f"{kind.__module__.partition('.')[0]}.{kind.__name__}" for kind in kinds)
    return not _LOST_CONNECTIONS.isdisjoint(names)


def _with_causes(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (cause := chain[-1].__cause__) and len(chain) < _MOST_CAUSES:
        chain.append(cause)
    return chain


def _codes_in(error: BaseException) -> Iterator[object]:
    response = getattr(error, "response", None)
    if isinstance(response, Mapping):  # botocore's
        name = str(response.get("Error", {}).get("Code")).lower()
        yield from (status for word, status in _AWS_STATUSES.items() if word in name)
        yield response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    for holder in error, response:
        yield from (getattr(holder, key, None) for key in ("status_code", "code"))
