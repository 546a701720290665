"""Check a caption's claims: python examples/false_caption.py IMAGE CAPTION QUESTION

It runs the `small` preset, and needs the `local` extra.
"""

import sys

from langgraph_reflect import LocalVLM, create_mira, image_message

image, caption, question = sys.argv[1:]
graph = create_mira(LocalVLM("HuggingFaceTB/SmolVLM-256M-Instruct"), preset="small").compile()
out = graph.invoke({"messages": [image_message(image, question)], "context": caption})

print(out["messages"][-1].text)
for claim in out["reflection"]["claims"]:
    print(f"{claim['verdict']}: {claim['text']}")
