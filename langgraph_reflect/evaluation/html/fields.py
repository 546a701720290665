"""A record's fields, each beside its box on the scan."""

import json
from collections.abc import Sequence

from langgraph_reflect.errors import InputError
from langgraph_reflect.evaluation.html.markup import Html, tag
from langgraph_reflect.graphs.preview import thumbnail_url
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.regions import Box, Region, union
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.report import Report
from langgraph_reflect.report.claims import Checked, claim_in_words, is_doubted, why_in_words

_MOST_FIELDS = 300
_MOST_PAGES = 12
_SCAN_WIDTH = 900
_CROP_SIDE = 420


def fields_view(report: Report, images: Sequence[str], store: ImageStore) -> Html:
    """The doubted ones come first. `images` are shown if no field has a box."""
    fields = worst_first(report)
    numbered = list(enumerate(fields[:_MOST_FIELDS], 1))
    boxed = [(n, claim, claim["regions"][0]) for n, claim in numbered if claim["regions"]]
    hashes = list(dict.fromkeys(region["image"] for _, _, region in boxed)) or list(images)
    pictures = {each: found for each in hashes[:_MOST_PAGES] if (found := _stored(store, each))}
    scans = (_scan(p, [b for b in boxed if b[2]["image"] == h]) for h, p in pictures.items())
    left_out = len(fields) - len(numbered)
    return tag(
        "div",
        tag(
            "div",
            *(_field(number, claim, store) for number, claim in numbered),
            tag("p", f"The report has {left_out} more.", class_="quiet") if left_out else None,
        ),
        tag("div", *scans, class_="scans"),
        class_="fields",
    )


def worst_first(report: Report) -> list[Checked]:
    """The fields. A failed sum doubts all of its terms, so the least likely of them leads."""

    def rank(claim: Checked) -> tuple[bool, float, bool, bool]:
        is_rated = is_doubted(claim) and claim["confidence"] is not None
        chance = (claim["confidence"] or 0) if is_rated else 1
        is_kept, is_supported = claim["correction"] is None, claim["verdict"] == "supported"
        return not is_doubted(claim), chance, is_kept, is_supported

    return sorted((claim for claim in report["claims"] if isinstance(claim["at"], str)), key=rank)


def _field(number: int, claim: Checked, store: ImageStore) -> Html:
    verdict = claim_in_words(claim)
    confidence = "" if claim["confidence"] is None else f", confidence {claim['confidence']:.2f}"
    region = next(iter(claim["regions"]), None)
    page = f", page {region['page']}" if region and "page" in region else ""
    text = tag(
        "div",
        tag("b", number, class_="number"),
        tag("code", claim["id"]),
        tag("p", json.dumps(claim["value"], ensure_ascii=False), class_="value"),
        tag(
            "p", tag("b", verdict, class_="verdict"), tag("span", confidence + page, class_="quiet")
        ),
        None if claim["verdict"] == "supported" else tag("p", why_in_words(claim), class_="quiet"),
    )
    return tag("div", text, region and _crop(store, region), class_=f"field {_tone(claim)}")


def _crop(store: ImageStore, region: Region) -> Html | None:
    """With some of what is around it, since a label stands to the left."""
    box = Box(*region["box"])
    if not (picture := _stored(store, region["image"])) or not box.area:
        return None
    line = min(box.width, box.height)
    wider = Box.within(
        (box.x1 - 3 * line, box.y1 - line / 8, box.x2 + line / 2, box.y2 + line / 8), picture.size
    )
    url = thumbnail_url(picture.pixels.crop(union([box, wider])), _CROP_SIDE)
    return tag("img", src=url, alt=f"The print at {region['box']}")


def _scan(picture: Picture, boxed: Sequence[tuple[int, Checked, Region]]) -> Html:
    width, height = picture.size
    url = thumbnail_url(picture.pixels, _SCAN_WIDTH * max(width, height) // width)
    marks = []
    for number, claim, region in reversed(boxed):  # the doubts lie on top
        box = Box(*region["box"])
        shares = zip(
            ("left", "top", "width", "height"),
            (*box[:2], box.width, box.height),
            picture.size * 2,
            strict=True,
        )
        style = ";".join(f"{name}:{100 * pixels / side:.2f}%" for name, pixels, side in shares)
        marks.append(
            tag("span", tag("b", number), class_=_tone(claim), style=style, title=claim["id"])
        )
    page = next((f"Page {region['page']}" for _, _, region in boxed if "page" in region), None)
    scan = tag("div", tag("img", src=url, alt="The scan"), *marks, class_="scan")
    return tag("figure", page and tag("figcaption", page, class_="quiet"), scan)


def _tone(claim: Checked) -> str:
    if is_doubted(claim):
        return "doubted"
    return claim["verdict"] if claim["correction"] is None else "corrected"


def _stored(store: ImageStore, sha256: str) -> Picture | None:
    try:
        return store.get(sha256)
    except InputError:
        return None
