"""A search that needs nothing but a chat model that can say yes or no."""

from langgraph_reflect.english.answers import read_presence
from langgraph_reflect.english.phrases import bare, needs_whole_view
from langgraph_reflect.images.grounding import Grounding
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.regions import Box, tiles
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.named import ModelLike
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.prompts import Prompts

TILES = "tiles"


class TileGrounder:
    """Asks of four overlapping tiles whether they show the phrase. Its regions are those tiles."""

    def __init__(self, model: ModelLike, *, prompts: Prompts | None = None) -> None:
        self._chat = Chat(model)
        self._prompts = prompts or Prompts()

    def ground(self, picture: Picture, phrase: str) -> Grounding:
        """One call to the model for each tile."""
        shape = picture.size[0] / picture.size[1]
        columns, rows = (4, 1) if shape > 2.5 else (1, 4) if shape < 0.55 else (2, 2)
        question = self._prompts.visible.format(phrase=bare(phrase))
        boxes = tiles(picture.bounds, columns, rows, overlap=0.35)

        def ask(box: Box) -> Reply:
            return self._chat.ask("search_tile", picture.crop(box), question, max_tokens=6)

        regions, scores, unreadable = [], [], False
        for box, reply in zip(boxes, self._chat.each(ask, boxes), strict=True):
            seen = read_presence(reply.text, phrase) if reply.yes is None else reply.yes > 0.5
            unreadable |= seen is None
            if reply.yes is not None:
                scores.append(reply.yes)
            if seen:
                regions.append(picture.region(phrase, box, reply.yes))
        if unreadable and not regions:
            return Grounding("unreadable", TILES)
        return Grounding(
            status="found" if regions else "absent",
            source=TILES,
            regions=sorted(regions, key=lambda region: -(region["score"] or 0)),
            exact=not needs_whole_view(phrase),
            score=max(scores, default=None),
        )
