"""What a check sends to a served model and gets back, with a scripted model in its place.

Tokens are estimates: four characters each, and for a picture its pixels over 750, up to 1,600.
"""

import argparse
import json
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from PIL import Image

from benchmarks.capable import Capable, Messages, claim
from benchmarks.drawn import RECEIPT, pdf_of, text_of
from langgraph_reflect import create_reflect, image_message
from langgraph_reflect.cli.display import columns
from langgraph_reflect.images.attached import load_attached, pictures_in
from langgraph_reflect.images.messages import parts_of
from langgraph_reflect.images.sources import open_source
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.testing import ScriptedModel

_PARAGRAPH = "A red van stands before two bicycles. Its door says OPEN, and a dog lies beside it."
_IN_IT = [
    claim("red", "What colour is the van?"),
    claim("van", "Is there a van?", "yes", "presence", thing="van"),
    claim("two", "How many bicycles are there?", "2", "count", thing="bicycles"),
    claim("OPEN", "What does the door say?"),
    claim("dog", "Is there a dog?", "yes", "presence", thing="dog"),
]


class Case(NamedTuple):
    name: str
    picture: Any
    question: str
    model: Capable
    verifiers: tuple[str, ...] = ()
    is_anothers: bool = False
    """Whether the checker is told that another model wrote the draft."""


def cases(width: int) -> Iterator[Case]:
    photo = Image.new("RGB", (width, width * 3 // 4), "grey")
    scan = pictures_in([load_attached(pdf_of(text_of(RECEIPT)))])[0].pixels
    record = {"company": RECEIPT[0], "address": RECEIPT[1], "date": "2017-02-07", "total": 9.9}
    counting, seeking = "How many cups are there?", "Is there a dog?"
    for outcome, cups, dog, total, colour in (
        ("right", "2", "no", 9.9, "red"),
        ("wrong", "3", "yes", 9.6, "blue"),
    ):
        counted = [claim("two", counting, "2", "count", thing="cups")]
        model = Capable({"cups": cups}, counted, "There are two cups.")
        yield Case(f"a count, {outcome}", photo, counting, model)
        model = Capable({"cups": cups}, counted, "There are two cups.")
        yield Case(f"another model's count, {outcome}", photo, counting, model, is_anothers=True)
        denied = [claim("No", seeking, "no", "presence", thing="dog", box=None)]
        yield Case(f"a no, {outcome}", photo, seeking, Capable({"dog": dog}, denied, "No."))
        for verifiers in (), ("text",):
            sees = {**record, "total": "9.90"}
            model = Capable(sees, draft=json.dumps({**record, "total": total}))
            name = f"four fields{' with text' * len(verifiers)}, {outcome}"
            yield Case(name, scan, "Extract the receipt as JSON.", model, verifiers)
        sees = {"colour": colour, "van": "yes", "bicycles": "2", "door": "OPEN", "dog": "yes"}
        yield Case(
            f"five claims, {outcome}", photo, "Describe it.", Capable(sees, _IN_IT, _PARAGRAPH)
        )


def pieces(messages: Messages) -> list[tuple[str, int, bool]]:
    """Each text and picture: what it is, its tokens, and whether it is a picture."""
    found = []
    for part in (part for message in messages for part in parts_of(message.content)):
        if isinstance(part, str):
            found.append((part, -(-len(part) // 4), False))
        else:
            [picture] = pictures_in([open_source(part, ImageStore.default(), "never")])
            found.append((picture.hash, min(int(picture.bounds.area) // 750, 1600), True))
    return found


def measured(case: Case) -> list[str]:
    replies, reply = list[int](), case.model.reply

    def noting(messages: Messages) -> Any:
        said = reply(messages)
        replies.append(-(-len(said if isinstance(said, str) else json.dumps(said)) // 4))
        return said

    graph = create_reflect(model := ScriptedModel(noting), verifiers=case.verifiers).compile()
    messages: Any = [image_message(case.picture, case.question)]
    if case.is_anothers:
        messages.append(model.invoke(messages))
    report = graph.invoke({"messages": messages})["reflection"]
    draft, *requests = map(pieces, model.calls)
    drafted = sum(tokens for _, tokens, _ in draft) + replies[0]
    sent = sum(tokens for request in requests for _, tokens, _ in request)
    repeated = (
        takewhile(lambda pair: pair[0] == pair[1], zip(r, draft, strict=False)) for r in requests
    )
    return [
        case.name,
        report["status"],
        str(len(requests)),
        str(sum(is_picture for request in requests for _, _, is_picture in request)),
        str(sent),
        str(sum(piece[1] for same in repeated for piece, _ in same)),
        str(sum(replies[1:])),
        f"{(sent + sum(replies[1:])) / drafted:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, default=640, help="of the photo, in pixels")
    header = ["draft", "status", "calls", "pictures", "tokens in", "cacheable", "out", "x draft"]
    rows = map(measured, cases(parser.parse_args().width))
    print(columns([header, *sorted(rows)]))


if __name__ == "__main__":
    main()
