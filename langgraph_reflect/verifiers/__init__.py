"""Sources of evidence about claims. Write your own as a function of `claims` and a `Scene`."""

from langgraph_reflect.claims import Claim, Finding
from langgraph_reflect.documents.own import OcrWord
from langgraph_reflect.verifiers.arithmetic import Arithmetic
from langgraph_reflect.verifiers.protocol import Scene, Verifier
from langgraph_reflect.verifiers.similarity import Similarity
from langgraph_reflect.verifiers.text import Text

__all__ = ["Arithmetic", "Claim", "Finding", "OcrWord", "Scene", "Similarity", "Text", "Verifier"]
