"""Files and a server for running the command against."""

import json
from pathlib import Path


def write_rows(*rows):
    lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
    Path("q.jsonl").write_text("\n".join(lines))


def row(id, **fields):
    return {"id": id, "image": "a.png", "question": f"Is there a {id}?", **fields}
