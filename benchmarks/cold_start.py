"""The `check` command on one scan from a cold start, against a bare rapidocr script."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

_BARE = "import sys; from rapidocr import RapidOCR; print(RapidOCR()(sys.argv[1]).txts)"


def seconds_for(*arguments: str | Path) -> float:
    with tempfile.TemporaryDirectory() as images:
        variables = os.environ | {"LANGGRAPH_REFLECT_IMAGES": images}
        started = time.perf_counter()
        done = subprocess.run([sys.executable, *arguments], capture_output=True, env=variables)
        if done.returncode > 1 or not done.stdout:  # a doubt exits with 1
            raise SystemExit(done.stderr.decode())
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan", type=Path)
    parser.add_argument("record", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    command = "-m", "langgraph_reflect", "check", args.scan, "--draft", args.record
    pairs = [
        (seconds_for(*command), seconds_for("-c", _BARE, args.scan)) for _ in range(args.repeats)
    ]
    ours, theirs = map(median, zip(*pairs, strict=True))
    print(f"{ours:.2f} s against {theirs:.2f} s, {ours / theirs:.2f} times as long")


if __name__ == "__main__":
    main()
