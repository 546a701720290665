"""Logged runs: every model call and every piece of evidence, and labels that came later."""

from langgraph_reflect.traces.labels import Label, label_of
from langgraph_reflect.traces.store import Trace, TraceStore

__all__ = ["Label", "Trace", "TraceStore", "label_of"]
