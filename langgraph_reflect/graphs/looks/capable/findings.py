"""What a capable model's answers and judgements make of a claim."""

from collections.abc import Sequence

from langgraph_reflect.checking.decide import decide
from langgraph_reflect.claims import POLAR, spoken
from langgraph_reflect.english.answers import read_presence, read_text
from langgraph_reflect.images.regions import Region
from langgraph_reflect.report import Step
from langgraph_reflect.report.claims import (
    MODEL,
    Checked,
    StoredFinding,
    View,
    claim_of,
    found,
)
from langgraph_reflect.report.evidence import Evidence
from langgraph_reflect.values.compare import like, same, truth


def reading_of(
    claim: Checked, step: Step, said: str | None, view: View, region: Region, wave: int
) -> StoredFinding:
    """What an answer makes of its claim. It is noted in the step too."""
    kind, claimed = claim["kind"], claim["value"]
    supports, value = None, None
    if said and kind in (*POLAR, "mention"):
        value = read_presence(said, claim["subject"]) if truth(said) is None else truth(said)
        supports = None if value is None else value == (claimed if kind in POLAR else True)
    elif said and same(kind, claimed, said):
        supports, value = True, claimed
    elif said and (read_text(said) or truth(said) is not None) and said.strip().lower() != "null":
        read = said.strip() if str(claimed).endswith(".") else said.strip().removesuffix(".")
        supports, value = False, None if claimed is None else like(kind, claimed, read)
    value = None if kind == "mention" else value
    note_in(
        step,
        reading := found(MODEL, wave, supports, view=view, value=value, region=region, note=said),
    )
    return reading


def note_in(step: Step, reading: StoredFinding) -> None:
    if said := reading["note"]:
        step["answer"], is_a_crop = spoken(said), reading["view"] == "crop"
        step["evidence"].append(
            Evidence(
                source="crop" if is_a_crop else "whole",
                region=reading["region"] if is_a_crop else None,
                says=said,
                answer=None,
                score=None,
                score_source=None,
            )
        )


def needs_a_judge(claim: Checked, readings: Sequence[StoredFinding]) -> bool:
    """Whether two readings could correct the claim, or may only be other words for it."""
    if len(readings) != 2:
        return False
    first, second = readings
    if decide(claim_of(claim), [*claim["evidence"], second]).settled:
        return False
    agree = second["supports"] is False and same(claim["kind"], first["value"], second["value"])
    return agree or _may_be_wording(claim, first)


def _may_be_wording(claim: Checked, reading: StoredFinding) -> bool:
    """Amounts and dates that code could compare are different, whatever a judge says."""
    is_uncompared = claim["kind"] in ("number", "date", "count") and reading["value"] is None
    return claim["kind"] == "text" or is_uncompared


def add_judgement(claim: Checked, readings: list[StoredFinding], verdict: str) -> None:
    """The model only picks a side. It never restates a value, which is how 17,50 becomes 1750."""
    first, verdict = readings[0], verdict.strip().lower()
    if verdict == "same":
        for reading in readings:
            if reading["supports"] is False and _may_be_wording(claim, reading):
                reading["supports"] = True
    supports = {"claim": True, "same": True, "reading": False}.get(verdict)
    value = first["value"] if supports is False else None
    readings.append(found(MODEL, 2, supports, view="judge", value=value, note=verdict))
