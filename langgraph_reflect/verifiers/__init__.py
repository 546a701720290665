"""Sources of evidence about claims. Write your own as a function of `claims` and a `Scene`."""

from langgraph_reflect.claims import Claim, Finding
from langgraph_reflect.verifiers.protocol import Scene, Verifier

__all__ = ["Claim", "Finding", "Scene", "Verifier"]
