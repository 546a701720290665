"""Act on a simulated table: python examples/tabletop.py FAMILY SEED

FAMILY is placement, selection or counting. It needs the `local` extra.
"""

import sys
from typing import Any

from langgraph_reflect import LocalVLM, create_cimr, image_message
from langgraph_reflect.environments import Tabletop

family: Any = sys.argv[1]
table = Tabletop(family, int(sys.argv[2]))
model = LocalVLM("HuggingFaceTB/SmolVLM-256M-Instruct", max_tokens=16)
graph = create_cimr(model, environment=table).compile()
report = graph.invoke({"messages": [image_message(table.picture, table.instruction)]})["reflection"]

print(table.instruction)
for step in report["steps"]:
    print(f"{step['round']}. {step['answer']} -> {step['critique'] or 'no fault seen'}")
print("complete" if table.succeeded else "not complete")
