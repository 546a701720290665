"""Logged runs: every model call and every piece of evidence."""

from langgraph_reflect.traces.store import TRACE_VERSION, Trace, TraceStore

__all__ = ["TRACE_VERSION", "Trace", "TraceStore"]
