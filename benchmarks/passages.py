"""Judging passages about a new picture as mR²AG does, against a plain call for each."""

from functools import partial
from statistics import fmean

from benchmarks.measuring import Plain, parser_for, passage, picture, timed
from langgraph_reflect import LocalVLM, Picture, Prompts
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat

_TOKENS = 8


def together(chat: Chat, shown: Picture, prompts: list[str]) -> list[str]:
    judge = partial(chat.ask, "judge_passage", shown, max_tokens=_TOKENS)
    return [reply.text for reply in chat.each(judge, prompts)]


def apart(plain: Plain, shown: Picture, prompts: list[str]) -> list[str]:
    return [plain.reply([Turn("user", [shown, prompt])], _TOKENS) for prompt in prompts]


def measure(vlm: LocalVLM, plain: Plain, count: int, repeats: int) -> tuple[float, float, int]:
    """Seconds for `count` passages, ours and plain, and how many of all got the same reply."""
    chat, seconds, same = Chat(vlm), [], 0
    for seed in range(repeats + 1):
        texts = (passage(seed * count + n) for n in range(count))
        prompts = [
            Prompts().judge_passage.format(passage=t, question="What does it eat?") for t in texts
        ]
        ours, batched = timed(together, chat, picture(seed), prompts)
        theirs, single = timed(apart, plain, picture(seed), prompts if seed else prompts[:1])
        if seed:  # the first warms both up
            seconds.append((ours, theirs))
            same += sum(a == b for a, b in zip(batched, single, strict=True))
    ours, theirs = map(fmean, zip(*seconds, strict=True))
    return ours, theirs, same


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--passages", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    vlm = LocalVLM(args.model, dtype=args.dtype)
    ours, theirs, same = measure(vlm, Plain(vlm), args.passages, args.repeats)
    print(f"{ours:.2f} s against {theirs:.2f} s, {theirs / ours:.1f} times faster")
    print(f"the same reply for {same} of {args.passages * args.repeats}")


if __name__ == "__main__":
    main()
