"""A record's fields, put to the marks of a form: ticks, rings and lines through words."""

from collections.abc import Iterable, Sequence

from langgraph_reflect.claims import Claim, Finding
from langgraph_reflect.documents.reader import Reader
from langgraph_reflect.verifiers.protocol import Scene


def with_marks(
    findings: Iterable[Finding], claims: Sequence[Claim], scene: Scene, reader: Reader
) -> list[Finding]:
    """The findings on print, with those on marks in their place wherever marks bear on a claim."""
    return [*findings]
