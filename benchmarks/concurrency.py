"""Runs that share a model at once, against the same runs in turn and their calls made plainly."""

import tempfile
from typing import Any

from benchmarks.measuring import Plain, parser_for, picture, timed
from langgraph_reflect import LocalVLM, TraceStore, create_mirror, image_message
from langgraph_reflect.images.turns import Turn


def replay(plain: Plain, traces: TraceStore, reports: list[Any]) -> None:
    for call in (c for each in reports for c in traces.read(each["trace_id"]).of_type("call")):
        turns = [Turn.load(turn, traces.images.get) for turn in call["messages"]]
        plain.reply(turns, call["reply"]["output_tokens"], call["reply"]["output_tokens"])


def measure(vlm: LocalVLM, plain: Plain, runs: int) -> tuple[int, float, float, float]:
    """The calls, and their seconds at once, in turn, and made plainly."""
    with tempfile.TemporaryDirectory() as folder:
        traces = TraceStore(folder)
        graph = create_mirror(vlm, traces=traces).compile()

        def run(first: int, at_once: int) -> tuple[float, list[Any]]:
            """On pictures of its own, so that it finds nothing in a cache."""
            pictures = map(picture, range(first * runs, (first + 1) * runs))
            inputs: Any = [{"messages": [image_message(p, "Is there a dog?")]} for p in pictures]
            seconds, outputs = timed(graph.batch, inputs, {"max_concurrency": at_once})
            return seconds, [each["reflection"] for each in outputs]

        run(0, runs)
        (together, reports), (in_turn, _) = run(1, runs), run(2, 1)
        plainly, _ = timed(replay, plain, traces, reports)
    calls = sum(report["usage"]["model_calls"] for report in reports)
    return calls, together, in_turn, plainly


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--runs", type=int, default=32)
    parser.add_argument("--tokens", type=int, default=128, help="for each draft")
    args = parser.parse_args()
    vlm = LocalVLM(args.model, dtype=args.dtype, max_tokens=args.tokens)
    calls, together, in_turn, plainly = measure(vlm, Plain(vlm), args.runs)
    print(f"{args.runs} runs of {calls} calls at once: {together:.1f} s")
    for name, seconds in ("in turn", in_turn), ("plain calls in turn", plainly):
        print(f"{name}: {seconds:.1f} s, {seconds / together:.1f} times as long")


if __name__ == "__main__":
    main()
