"""MIRROR's visual prompt generator: ground a phrase, find its extent, and mark it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from langgraph_reflect.english.phrases import same_noun
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.images.grounding import Grounding
from langgraph_reflect.images.layout import closer_strips, content_box, reading_strips
from langgraph_reflect.images.marks import draw_marks
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.regions import Box, Region, rescale
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.grounders.conventions import convention_of
from langgraph_reflect.models.grounders.named import GrounderLike, as_grounder
from langgraph_reflect.models.grounders.protocol import Grounder, plain_grounding
from langgraph_reflect.models.grounders.tiles import TILES, TileGrounder
from langgraph_reflect.models.named import ChatModel
from langgraph_reflect.models.presets import get_preset
from langgraph_reflect.models.segmenters import Segmenter, as_segmenter
from langgraph_reflect.models.wrappers import model_name
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Step
from langgraph_reflect.report.evidence import Evidence, ScoreSource
from langgraph_reflect.report.looks import LookRequest, Search

STRIPS = "strips"


@dataclass(frozen=True)
class VisualPromptGenerator:
    grounder: Grounder | None
    tiles: Grounder | None
    segmenter: Segmenter | None

    @classmethod
    def build(
        cls,
        model: ChatModel | None,
        preset_name: str | None,
        grounder: GrounderLike | None,
        segmenter: Any,
        prompts: Prompts,
    ) -> Self:
        preset = None if preset_name is None else get_preset(preset_name)
        points = model is not None and convention_of(model_name(model)) is not None
        if grounder is None and preset and not (points and preset.backbone_grounds):
            grounder = preset.grounder(prompts)
        if grounder is None and points:
            grounder = model
        if segmenter is None and preset:
            segmenter = preset.segmenter
        return cls(
            None if grounder is None else as_grounder(grounder, prompts),
            None if model is None else TileGrounder(model, prompts=prompts),
            None if segmenter is None else as_segmenter(segmenter),
        )

    def look(self, step: Step, pictures: Sequence[Picture], keep: Callable[[Picture], str]) -> None:
        """Carry out the step's request, and fill in what came of it."""
        request = step["request"]
        assert request is not None
        groundings = [self.ground(picture, request) for picture in pictures]
        # Found in one picture is found. Absent holds only if it holds for all of them.
        order = ("found", "unreadable", "unsupported", "absent")
        overall = min(groundings, key=lambda grounding: order.index(grounding.status))
        step["grounding"], step["grounder"] = overall.status, overall.source
        if overall.searched:
            step["evidence"] = grounder_evidence(step["check"], request["anchor"], groundings)
        if overall.status == "found":
            for picture, grounding in zip(pictures, groundings, strict=True):
                marked, regions = self.mark(picture, grounding, request)
                step["regions"] += regions
                step["pictures"].append(keep(marked))

    def ground(self, picture: Picture, request: LookRequest) -> Grounding:
        grounding = Grounding("unsupported", "none")
        for search in request["search"]:
            if search != "grounder" or self.grounder:
                grounding = self._search(search, picture, request)
            if grounding.searched:
                break
        return grounding

    def mark(
        self, picture: Picture, grounding: Grounding, request: LookRequest
    ) -> tuple[Picture, list[Region]]:
        """Marks go on the original, so they never pile up. A point's region gains its extent."""
        boxes, regions, mark_type = grounding.boxes, list(grounding.regions), request["mark_type"]
        if not regions:
            return picture, []
        masks = []
        if grounding.source in (TILES, STRIPS):
            mark_type = "box"  # a tile has no outline
        elif self.segmenter and mark_type != "point":
            if mark_type == "mask" or any(box.is_point for box in boxes):
                masks = self.segmenter.segment(picture, boxes)
            for index, mask in enumerate(masks):
                if boxes[index].is_point and (extent := mask.getbbox()):
                    boxes[index] = rescale(extent, mask.size, picture.size)
                    regions[index] = {**regions[index], "box": list(boxes[index])}
        marked = draw_marks(picture.pixels, boxes, mark_type, request["color"], masks)
        return Picture.from_pixels(marked), regions

    def _search(self, search: Search, picture: Picture, request: LookRequest) -> Grounding:
        if search != STRIPS:
            grounder = self.grounder if search == "grounder" and self.grounder else self.tiles
            assert grounder
            return plain_grounding(grounder, picture, request["anchor"])
        within = request["within"]
        if within and within["image"] != picture.hash:
            return Grounding("absent", STRIPS)
        boxes = (
            closer_strips(Box(*within["box"]))
            if within
            else reading_strips(content_box(picture.pixels))
        )
        return Grounding("found", STRIPS, [picture.region(request["anchor"], box) for box in boxes])


def marked_turn(
    picture: Callable[[str], Picture], step: Step, prompts: Prompts, template: str = "{legend}"
) -> Turn:
    """The user turn that follows a look: the marked pictures, and what the marks mean."""
    assert step["request"] is not None
    legend = prompts.legend_found if step["regions"] else prompts.legend_absent
    text = template.format(legend=legend.format(**step["request"]), check=step["check"])
    return Turn("user", [*map(picture, step["pictures"]), text])


def grounder_evidence(check: str, anchor: str, groundings: Sequence[Grounding]) -> list[Evidence]:
    """A search counts only for what it measured: if, and how often, this very phrase occurs."""
    question = parse_question(check)
    if not same_noun(question.subject, anchor) or not all(
        g.exact and g.searched for g in groundings
    ):
        return []
    source: ScoreSource = "logprobs" if groundings[0].source == TILES else "detector"

    def says(key: str, score: float | None, region: Region | None = None) -> Evidence:
        return Evidence(
            source="grounder" if source == "detector" else "tiles",
            region=region,
            says=key,
            answer=None,
            score=None if score is None else round(float(score), 5),
            score_source=None if score is None else source,
        )

    if question.kind == "presence":
        best = max((g.score for g in groundings if g.score is not None), default=None)
        if all(grounding.status == "absent" for grounding in groundings):
            near = max(groundings, key=lambda grounding: grounding.score or 0).near_miss
            return [says("no", None if best is None else 1 - best, near)]
        if source == "logprobs":  # each tile is a view, but four that overlap are not four
            return [says("yes", r["score"], r) for g in groundings for r in g.regions][:2]
        return [says("yes", best)]
    # Several pictures may show the same things twice, so their counts do not add up.
    count = groundings[0].count if len(groundings) == 1 else None
    if count is None or not (question.kind == "count" or question.counts is not None):
        return []
    scores = [region["score"] for region in groundings[0].regions[:count]]
    weakest = min((score for score in scores if score is not None), default=None)
    if question.counts is None:
        return [says(str(count), weakest)]
    return [says("yes" if count in question.counts else "no", weakest)]
