"""A question file's answers, attached to the traces of its runs once those have ended."""

from collections.abc import Mapping, Sequence

from langgraph_reflect.evaluation.questions import Row
from langgraph_reflect.evaluation.tabletop import TABLETOP, table_of
from langgraph_reflect.report import Report
from langgraph_reflect.traces import label_of
from langgraph_reflect.traces.store import Labeller, TraceStore


def label_rows(
    store: TraceStore, rows: Sequence[Row], reports: Mapping[str, Report], by: Labeller
) -> int:
    """How many runs now have a label. One that this labeller has already given is left alone."""
    logged, count = set(store.ids()), 0
    for row in rows:
        trace_id = reports[str(row.id)]["trace_id"]
        if not row.answers or trace_id is None or trace_id not in logged:
            continue
        count += 1
        if label_of(store.read(trace_id), [by]):
            continue
        if row.benchmark == TABLETOP:
            store.label(trace_id, table_of(row).solution, by=by, task=str(row.id))
        else:
            store.label(trace_id, row.answers, entry=row.entry, by=by)
    return count
