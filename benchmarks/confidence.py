"""The calibration error and the Brier score over several results of `eval`, each weighing alike."""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from langgraph_reflect.evaluation.reliability import BINS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="each the --out of an eval")
    folders = parser.parse_args().folders
    sets = [json.loads((folder / "summary.json").read_bytes())["reliability"] for folder in folders]
    gaps, right = defaultdict[int, float](float), 0.0
    for folder, figures in zip(folders, sets, strict=True):
        print("{}: {n} claims, error {error:.3f}, Brier {brier:.4f}".format(folder.name, **figures))
        for part in figures["bins"]:
            share, index = part["n"] / figures["n"] / len(sets), int(part["confidence"] * BINS)
            gaps[min(index, BINS - 1)] += share * (part["confidence"] - part["right"])
            right += share * part["right"]
    error, brier = sum(map(abs, gaps.values())), fmean(figures["brier"] for figures in sets)
    print(f"all: error {error:.3f}, Brier {brier:.4f}, a constant's {right * (1 - right):.4f}")


if __name__ == "__main__":
    main()
