"""What a check costs at each turn of a chat that gets a 12-megapixel photo every time."""

import argparse
import io
import os
import tempfile
import time
from random import Random
from statistics import median
from typing import Any

from langchain.agents import create_agent
from langchain_core.messages import BaseMessage
from PIL import Image

from langgraph_reflect import ReflectMiddleware, image_message
from langgraph_reflect.testing import ScriptedModel

_CLAIM = {
    "quote": "red",
    "question": "What colour is the van?",
    "value": "red",
    "box": [4, 4, 90, 90],
}


def reply(messages: list[BaseMessage]) -> Any:
    asked = messages[-1].text
    if '"claims"' in asked:
        return {"claims": [_CLAIM]}
    return {"answers": [{"number": 1, "answer": "red"}]} if '"answers"' in asked else "It is red."


def photo(seed: int, width: int) -> bytes:
    coarse = Image.frombytes("RGB", (400, 300), Random(seed).randbytes(400 * 300 * 3))
    coarse.resize((width, width * 3 // 4)).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=40)
    parser.add_argument("--width", type=int, default=4000, help="of a photo, in pixels")
    args = parser.parse_args()
    model, history, costs = ScriptedModel(reply), list[Any](), []
    agent = create_agent(model, middleware=[ReflectMiddleware()])
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LANGGRAPH_REFLECT_IMAGES"] = folder
        for turn in range(args.turns):
            history.append(image_message(photo(turn, args.width), "What colour is the van?"))
            started = time.perf_counter()
            out = agent.invoke({"messages": history})
            seconds, history, report = (
                time.perf_counter() - started,
                out["messages"],
                out["reflection"],
            )
            assert report["status"] == "confirmed", report["reason"]
            costs.append((seconds, report["usage"]["image_encodes"]))
            model.calls.clear()
    for name, part in ("first", costs[:5]), ("last", costs[-5:]):
        seconds, pictures = map(median, zip(*part, strict=True))
        print(f"the {name} {len(part)} turns: {seconds:.2f} s and {pictures:g} pictures sent, each")


if __name__ == "__main__":
    main()
