"""Time for each token of one reply, against plain `generate` and the memory's bandwidth."""

from statistics import median
from typing import Any

import torch

from benchmarks.measuring import Plain, parser_for, picture, timed
from langgraph_reflect import LocalVLM
from langgraph_reflect.images.turns import Turn


def floor_of(model: Any) -> float:
    """Seconds to read each of the language model's matrices once, as every token must."""
    layers = (each for each in model.get_decoder().modules() if isinstance(each, torch.nn.Linear))
    size = sum(layer.weight.nbytes for layer in (*layers, model.get_output_embeddings()))
    block = torch.ones(2**28, device=model.device)
    return float(min(timed(block.sum)[0] for _ in range(5)) * size / block.nbytes)


def measure(vlm: LocalVLM, plain: Plain, tokens: int, repeats: int) -> tuple[float, float]:
    """Seconds a token, ours and plain. The first reply warms both up."""
    seconds = []
    for seed in range(repeats + 1):
        turns = [Turn("user", [picture(seed), "Describe this picture in detail."])]
        messages = [turn.message() for turn in turns]
        # A reply of one token costs all that is not decoding, once the caches hold the prompt.
        vlm.invoke(messages, max_tokens=1)
        opening, _ = timed(vlm.invoke, messages, max_tokens=1)
        whole, reply = timed(vlm.invoke, messages, max_tokens=tokens)
        assert reply.usage_metadata
        if (count := reply.usage_metadata["output_tokens"]) > 1:
            theirs = timed(plain.reply, turns, count, count)[0] - timed(plain.reply, turns, 1)[0]
            seconds.append(((whole - opening) / (count - 1), theirs / (count - 1)))
    ours, theirs = (median(side) for side in zip(*seconds[1:], strict=True))
    return ours, theirs


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--tokens", type=int, default=128)
    parser.add_argument("--repeats", type=int, default=4)
    args = parser.parse_args()
    plain = Plain(vlm := LocalVLM(args.model, dtype=args.dtype))
    ours, theirs = (1000 * each for each in measure(vlm, plain, args.tokens, args.repeats))
    floor = 1000 * floor_of(plain.model)
    print(f"{ours:.1f} ms a token against {theirs:.1f} ms, {theirs / ours:.1f} times faster")
    print(f"{ours / floor:.1f} times the bandwidth floor of {floor:.1f} ms")


if __name__ == "__main__":
    main()
