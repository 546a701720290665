"""A chat model that answers with points or boxes, as a grounder."""

from langgraph_reflect.errors import InputError, UnreadableReply, check_choice
from langgraph_reflect.images.grounding import Grounding
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.fitting import resized
from langgraph_reflect.models.frames import on_patch_grid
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
        return resized(picture, on_patch_grid(self._chat, picture.size))
