"""Every GPU benchmark and equivalence check, on random weights, as one Markdown table."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch

from benchmarks import concurrency, decoding, passages, random_model
from benchmarks.measuring import Plain, passage, picture
from langgraph_reflect import LocalVLM
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.local.decoding import Request, Setup

_TOLERANCES = {torch.float32: 0.005, torch.bfloat16: 0.25}
"""Of a token's log-probability. A wrong position, mask or picture moves it by more."""

Row = tuple[str, str, str, str]


def speeds(vlm: LocalVLM, plain: Plain, tiny: bool) -> Iterator[Row]:
    def row(name: str, ours: float, theirs: float) -> Row:
        return name, f"{ours * 1000:,.1f} ms", f"{theirs * 1000:,.1f} ms", f"{theirs / ours:.1f}x"

    tokens, count, runs, repeats = (4, 2, 2, 1) if tiny else (64, 40, 32, 2)
    yield row("A token of one reply", *decoding.measure(vlm, plain, tokens, repeats))
    yield row(f"Judging {count} passages", *passages.measure(vlm, plain, count, repeats)[:2])
    drafting = vlm.model_copy(update={"max_tokens": tokens})
    _, together, _, plainly = concurrency.measure(drafting, plain, runs)
    yield row(f"{runs} runs at once", together, plainly)


def gaps(vlm: LocalVLM, plain: Plain) -> Iterator[tuple[str, float]]:
    """The largest difference in a token's log-probability from a plain pass over the same reply."""
    paths = {
        "One reply": [[picture(1000), "Describe it."]],
        "A cached picture and prefix": [[picture(1000), "Describe it again."]],
        "A batch on one picture": [[picture(1001), passage(n)] for n in range(4)],
        "A batch on several": [[picture(1002 + n), picture(1001), "Compare."] for n in range(3)],
    }
    for name, prompts in paths.items():
        requests = [Request([Turn("user", parts)], Setup(None, None), 8) for parts in prompts]  # type: ignore[arg-type]
        vlm._engine.get().serve(*requests)
        pairs = (
            (ours["logprob"], theirs)
            for each in requests
            for ours, theirs in zip(
                each.logprobs, plain.logprobs(each.turns, each.token_ids), strict=False
            )
        )
        yield name, max(abs(ours - theirs) for ours, theirs in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("gpu.md"), help="default: %(default)s")
    parser.add_argument("--tiny", action="store_true", help="a small model and load, for a CPU")
    args = parser.parse_args()
    if not (args.tiny or torch.cuda.is_available()):
        parser.error("there is no CUDA card: --tiny runs on a CPU")
    with tempfile.TemporaryDirectory() as folder:
        random_model.write(folder, tiny=args.tiny)
        plain = Plain(vlm := LocalVLM(folder))
        device, dtype = plain.model.device, plain.model.dtype
        where = torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"
        differences = dict(gaps(vlm, plain))
        rows: list[Row] = [(f"{where}, {dtype}", "Ours", "Plain", "Result"), ("---",) * 4]
        for name, gap in differences.items():
            verdict = "same" if gap <= _TOLERANCES[dtype] else "DIFFERS"
            rows.append((name, f"off by {gap:.4f}", "", verdict))
        rows += speeds(vlm, plain, args.tiny)
        if device.type == "cuda":
            recorded = vlm._engine.get()._batch._slots._recorder  # type: ignore[union-attr]
            rows.append(("CUDA graphs", "", "", "recorded" if recorded else "FAILED"))
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    args.out.write_text(table)
    print(table, end="")
    if {"DIFFERS", "FAILED"} & {row[-1] for row in rows}:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
