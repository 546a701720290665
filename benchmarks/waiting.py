"""Many checks that wait for a served model at once, against one. The model only sleeps."""

import argparse
import asyncio
import io
import json
import os
import tempfile
import time
from collections.abc import Iterator
from itertools import count, repeat
from statistics import median
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from PIL import Image

from langgraph_reflect import create_reflect, image_message

_BOX = {"left": 400, "top": 400, "right": 600, "bottom": 550}
_CLAIM = {"quote": "red", "kind": "text", "question": "What colour is the van?", "value": "red"}


class Sleeper(BaseChatModel):
    """Drafts, plans and reads as a capable model would, each after the same wait."""

    seconds: float

    @property
    def _llm_type(self) -> str:
        return "sleeper"

    def _generate(self, *_: Any, **__: Any) -> ChatResult:
        raise NotImplementedError("it is only awaited")

    async def _agenerate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        await asyncio.sleep(self.seconds)
        asked = messages[-1].text
        plan, read = (
            {"claims": [{**_CLAIM, "box": _BOX}]},
            {"answers": [{"number": 1, "answer": "red"}]},
        )
        text = (
            "It is red." if '{"' not in asked else json.dumps(plan if '"claims"' in asked else read)
        )
        return ChatResult(generations=[ChatGeneration(message=AIMessage(text))])


def question(number: int) -> dict[str, Any]:
    Image.new("RGB", (640, 480), f"#{number * 4099 % 2**24:06x}").save(file := io.BytesIO(), "JPEG")
    return {"messages": [image_message(file.getvalue(), "What colour is the van?")]}


async def measure(runs: int, seconds: float, repeats: int) -> None:
    graph = create_reflect(Sleeper(seconds=seconds)).compile()

    async def timed(at_once: int, pictures: Iterator[int]) -> float:
        inputs: list[Any] = [question(next(pictures)) for _ in range(at_once)]
        started = time.perf_counter()
        outputs = await asyncio.gather(*map(graph.ainvoke, inputs))
        assert {each["reflection"]["status"] for each in outputs} == {"confirmed"}
        return time.perf_counter() - started

    async def usual(at_once: int, pictures: Iterator[int]) -> float:
        return median([await timed(at_once, pictures) for _ in range(repeats)])

    await timed(runs, repeat(0))
    for name, pictures in ("one picture", repeat(0)), ("a picture each", count(1)):
        one, many = await usual(1, pictures), await usual(runs, pictures)
        print(
            f"{name}: one {one:.2f} s, {runs} at once {many:.2f} s, {many / one:.1f} times as long"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=0.25, help="for each model call")
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LANGGRAPH_REFLECT_IMAGES"] = folder
        asyncio.run(measure(args.runs, args.seconds, args.repeats))


if __name__ == "__main__":
    main()
