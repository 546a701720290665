"""Logged runs: every model call and every piece of evidence, and labels that came later."""

from langgraph_reflect.traces.labels import Label, label_of
from langgraph_reflect.traces.store import TRACE_VERSION, Trace, TraceStore

__all__ = ["TRACE_VERSION", "Label", "Trace", "TraceStore", "label_of"]
