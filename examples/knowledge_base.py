"""Answer from your own articles: python examples/knowledge_base.py FOLDER IMAGE QUESTION

It indexes FOLDER into ./kb, runs the `small` preset, and needs the `knowledge` extra.
"""

import sys

from langgraph_reflect import KnowledgeBase, LocalVLM, create_mr2ag, image_message

folder, image, question = sys.argv[1:]
base = KnowledgeBase("kb", preset="small")
base.index(folder)

model = LocalVLM("HuggingFaceTB/SmolVLM-256M-Instruct", max_tokens=48)
graph = create_mr2ag(model, knowledge=base, preset="small").compile()
report = graph.invoke({"messages": [image_message(image, question)]})["reflection"]

print(report["answer"])
for passage in report["passages"]:
    print(f"from {passage['title']}: {passage['text']}")
