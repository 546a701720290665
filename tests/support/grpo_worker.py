"""The command, which also writes down each of this process's rollouts."""

import json
import os
import sys

from langgraph_reflect.cli.main import main
from langgraph_reflect.training.tuning.grpo import Reinforced

score = Reinforced._generate_and_score_completions


def noting(self, inputs):
    self.reward_funcs[1] = lambda **_: [float(bool(each.trigger)) for each in self.rollouts]
    scored = score(self, inputs)
    rows = [
        {"row": row["prompt"], "trap": bool(each.tokens.sample.fields["edits"])}
        | {"triggered": bool(each.trigger), "advantage": round(advantage, 2)}
        for row, each, advantage in zip(
            inputs, self.rollouts, scored["advantages"].tolist(), strict=True
        )
    ]
    with open(f"rollouts-{os.environ['RANK']}.jsonl", "a") as file:  # noqa: PTH123
        print(json.dumps(rows), file=file)
    return scored


Reinforced._generate_and_score_completions = noting
sys.exit(main())
