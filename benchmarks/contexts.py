"""Writes a question file in which each row comes with a false context and with a true one."""

import argparse
import json
from pathlib import Path

from langgraph_reflect.evaluation.questions import read_questions
from langgraph_reflect.evaluation.traps import can_be_trapped, statement_for


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    for row in filter(can_be_trapped, read_questions(parser.parse_args().questions)):
        for true in (False, True):
            kind = f"{str(true).lower()} context"
            asked = {"question": row.question, "answers": row.answers, "kind": kind}
            context = {"context": statement_for(row, true), "context_true": true}
            images = [str(each.absolute()) for each in row.images]
            print(json.dumps({"id": f"{row.id}/{kind}", "image": images, **asked, **context}))


if __name__ == "__main__":
    main()
