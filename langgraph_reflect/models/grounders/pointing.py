"""A chat model that answers with points or boxes, as a grounder."""

import math

from langgraph_reflect.errors import InputError, UnreadableReply, check_choice
from langgraph_reflect.images.grounding import Grounding
from langgraph_reflect.images.picture import MODEL_SIDE, Picture
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.conventions import (
    CONVENTIONS,
    ConventionName,
    convention_of,
    is_cut_off,
    read_boxes,
)
from langgraph_reflect.models.grounders.protocol import MAX_REGIONS
from langgraph_reflect.models.named import ModelLike
from langgraph_reflect.prompts import Prompts

_QWEN_PATCH = 28
_QWEN_TOKENS = 1024


class PointingGrounder:
    """Give `convention` unless the model's name shows its family."""

    def __init__(
        self,
        model: ModelLike,
        convention: ConventionName | None = None,
        *,
        prompts: Prompts | None = None,
    ) -> None:
        self._chat = Chat(model)
        self.name = self._chat.name
        convention = convention or convention_of(self.name)
        if convention is None:
            choices = ", ".join(CONVENTIONS)
            raise InputError(
                f"say how {self.name} writes coordinates: convention is one of {choices}"
            )
        check_choice("convention", convention, CONVENTIONS)
        self.convention = convention
        prompts = prompts or Prompts()
        self._prompt = {
            "gemini": prompts.locate_gemini,
            "qwen2.5-vl": prompts.locate_qwen,
            "qwen3-vl": prompts.locate_qwen,
        }.get(convention, prompts.locate_molmo)

    def ground(self, picture: Picture, phrase: str) -> Grounding:
        """One call to the model."""
        seen = picture if CONVENTIONS[self.convention].scale else self._on_patch_grid(picture)
        turn = Turn("user", [seen, self._prompt.format(phrase=phrase)])
        reply = self._chat.converse("locate", [turn])
        try:
            boxes = read_boxes(reply.text, self.convention, seen.size, picture.size)
        except UnreadableReply:
            return Grounding("unreadable", self.name)
        return Grounding(
            status="found" if boxes else "absent",
            source=self.name,
            regions=[picture.region(phrase, box) for box in boxes[:MAX_REGIONS]],
            exact=True,
            count=None if reply.truncated or is_cut_off(reply.text) else len(boxes),
        )

    def _on_patch_grid(self, picture: Picture) -> Picture:
        """A size that Qwen2.5-VL's processor leaves alone, so that its pixels are known here."""
        tokens = min(
            getattr(self._chat.base, "max_visual_tokens", None) or _QWEN_TOKENS, _QWEN_TOKENS
        )
        scale = min(
            1 / _QWEN_PATCH,
            math.sqrt(tokens / picture.bounds.area),
            MODEL_SIDE // _QWEN_PATCH / max(picture.size),
        )
        columns, rows = (max(2, int(side * scale)) for side in picture.size)
        columns, rows = min(columns, tokens // 2), min(rows, tokens // 2)
        size = columns * _QWEN_PATCH, rows * _QWEN_PATCH
        return picture if size == picture.size else Picture.from_pixels(picture.pixels.resize(size))
