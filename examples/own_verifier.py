"""Check a record with a rule of your own, and no model: python examples/own_verifier.py IMAGE"""

import sys
from collections.abc import Iterator

from langgraph_reflect import check
from langgraph_reflect.verifiers import Claim, Finding, Scene


def orientation(claims: list[Claim], scene: Scene) -> Iterator[Finding]:
    width, height = scene.pictures[0].size
    measured = "landscape" if width > height else "portrait"
    for claim in claims:
        if claim.at == "/orientation":
            yield Finding(claim.id, claim.value == measured, value=measured, decisive=True)


report = check(sys.argv[1], {"title": "Shelf", "orientation": "portrait"}, verifiers=[orientation])

print(report["record"])
print(report["status"], "-", report["reason"])
