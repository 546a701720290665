"""Let one graph choose the methods: python examples/combined.py MODEL IMAGE QUESTION [KB]

MODEL is as `init_chat_model` names it, such as openai:gpt-4.1.
"""

import sys

from langchain.chat_models import init_chat_model

from langgraph_reflect import create_reflect, image_message

name, image, question, *knowledge = sys.argv[1:]
graph = create_reflect(init_chat_model(name), knowledge=next(iter(knowledge), None)).compile()
report = graph.invoke({"messages": [image_message(image, question)]})["reflection"]

print(report["answer"])
print(report["status"], "by", " and ".join(report["method"]))
