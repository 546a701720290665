"""One process's memory over many questions, each about another picture."""

import os
import tempfile
from collections import Counter

import psutil

from benchmarks.measuring import parser_for, picture
from langgraph_reflect import LocalVLM, create_mirror, image_message


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--questions", type=int, default=1000)
    parser.add_argument("--cache-bytes", type=int, default=2**20, help="small, so that it fills")
    args = parser.parse_args()
    sizes = {"max_tokens": 4, "max_visual_tokens": 32, "cache_bytes": args.cache_bytes}
    statuses = Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LANGGRAPH_REFLECT_IMAGES"] = folder
        graph = create_mirror(LocalVLM(args.model, dtype=args.dtype, **sizes)).compile()
        for n in range(1, args.questions + 1):
            out = graph.invoke({"messages": [image_message(picture(n), "Is there a dog?")]})
            statuses[out["reflection"]["status"]] += 1
            if n % max(args.questions // 10, 1) == 0:
                print(f"{n}: {psutil.Process().memory_info().rss / 2**20:.0f} MiB", flush=True)
    print(dict(statuses))


if __name__ == "__main__":
    main()
