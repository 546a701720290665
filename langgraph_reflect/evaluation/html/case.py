"""One checked answer: its pictures with their marks, each round, and the evidence."""

from collections.abc import Sequence

from langgraph_reflect.errors import InputError
from langgraph_reflect.evaluation.html.fields import fields_view
from langgraph_reflect.evaluation.html.markup import Html, page, table, tag
from langgraph_reflect.graphs.runtime.preview import thumbnail_url
from langgraph_reflect.images.regions import Box, Region
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.report import Report, Step, cost_in_words, feedback_in_words
from langgraph_reflect.report.claims import claim_in_words, finding_in_words
from langgraph_reflect.report.evidence import Evidence
from langgraph_reflect.report.retrieval import Retrieval

_MOST_PASSAGES = 20
_MOST_CLAIMS = 100


def case_page(question: str, images: Sequence[str], report: Report, store: ImageStore) -> bytes:
    return page(question, case(images, report, store))


def case(
    images: Sequence[str], report: Report, store: ImageStore, right: str | None = None
) -> Html:
    confidence = report["confidence"]
    has_fields = any(isinstance(claim["at"], str) for claim in report["claims"])
    facts = {
        "Draft": None if has_fields else report["draft"],
        "Answer": None if has_fields else report["answer"],
        "Label": right,
        "Context": "; ".join(
            f"{c['text']} ({c['verdict']})" for c in report["claims"] if "text" in c
        ),
        "Source": next((f"{p['title']}: {p['text']}" for p in report["passages"]), None),
        "Status": tag(
            "span", tag("b", report["status"], class_=report["status"]), ": ", report["reason"]
        ),
        "Confidence": confidence and f"{confidence:.2f}, from {report['confidence_source']}",
        "Cost": cost_in_words(report["usage"]),
    }
    listed = (tag(t, v) for k, text in facts.items() if text for t, v in (("dt", k), ("dd", text)))
    if has_fields:
        return tag("section", tag("dl", *listed), fields_view(report, images, store))
    unmarked = (
        [] if any(step["pictures"] and step["regions"] for step in report["steps"]) else images
    )
    shown = tag(
        "div", *(_picture(store, sha256, "The picture") for sha256 in unmarked), class_="round"
    )
    rounds = (_round(step, store) for step in report["steps"])
    return tag(
        "section",
        tag("dl", *listed),
        _claims(report, store),
        shown,
        _retrieval(report.get("retrieval")),
        *rounds,
    )


def _claims(report: Report, store: ImageStore) -> Html | None:
    """Those that anything was found about, the doubted ones first."""
    claims = [claim for claim in report["claims"] if claim["evidence"]]
    claims.sort(
        key=lambda claim: (claim["id"] not in report["doubts"], claim["correction"] is None)
    )
    rows = [
        [
            claim["statement"],
            claim_in_words(claim),
            ", ".join(map(finding_in_words, claim["evidence"])),
            next((_crop(store, region) for region in claim["regions"]), None),
        ]
        for claim in claims[:_MOST_CLAIMS]
    ]
    return table(("claim", "verdict", "evidence", "where"), rows) if rows else None


def _crop(store: ImageStore, region: Region) -> Html | None:
    box = Box(*region["box"])
    return _picture(store, region["image"], str(region["box"]), box) if box.area else None


def _retrieval(retrieval: Retrieval | None) -> Html | None:
    if not retrieval or not retrieval["needed"]:
        return None
    entries = ", ".join(
        f"{m['title'] or m['entry']} ({m['score']:.2f})" for m in retrieval["entries"]
    )
    rows = [
        [p["title"], p["text"], _shown(p["relevance"]), p["answer"], _shown(p["answer_score"])]
        for p in retrieval["passages"][:_MOST_PASSAGES]
    ]
    return tag(
        "div",
        tag("h4", "Knowledge"),
        tag("p", f"Entries: {entries or 'none'}.", class_="quiet"),
        table(("entry", "passage", "relevance", "answer", "score"), rows) if rows else None,
    )


def _shown(score: float | None) -> str:
    return "" if score is None else f"{score:.2f}"


def _round(step: Step, store: ImageStore) -> Html:
    request = step["request"]
    search = None
    if request and step["grounding"]:
        outcome = f"{len(step['regions'])} found" if step["regions"] else step["grounding"]
        search = tag(
            "p",
            f"Searched for “{request['anchor']}” with {step['grounder']}: {outcome}.",
            class_="quiet",
        )
    rows = [_evidence(each, store) for each in step["evidence"]]
    text = tag(
        "div",
        tag("h4", f"Round {step['round']}"),
        tag("p", f"Response: {step['answer']}" if "acted" in step else step["critique"]),
        tag("p", step.get("observation"), class_="quiet"),
        *(tag("p", feedback_in_words(each)) for each in step.get("feedback", [])),
        search,
        table(("view", "says", "score", "read from"), rows) if rows else None,
    )
    pictures = (_picture(store, sha256, "The marked picture") for sha256 in step["pictures"])
    return tag("div", text, *pictures, class_="round")


def _evidence(evidence: Evidence, store: ImageStore) -> list[object]:
    region, score = evidence["region"], evidence["score"]
    return [evidence["source"], evidence["says"], _shown(score), region and _crop(store, region)]


def _picture(store: ImageStore, sha256: str, description: str, box: Box | None = None) -> Html:
    try:
        pixels = store.get(sha256).pixels
    except InputError:
        return tag("span", "(this picture is no longer stored)", class_="quiet")
    url = thumbnail_url(pixels.crop(box), 200) if box else thumbnail_url(pixels, 720)
    return tag("img", src=url, alt=description, title=description)
