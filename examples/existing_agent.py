"""Add the check to an agent: python examples/existing_agent.py MODEL IMAGE QUESTION

MODEL is a name for LangChain's `init_chat_model`, such as openai:gpt-4.1. It needs no torch.
"""

import sys

from langchain.agents import create_agent

from langgraph_reflect import ReflectMiddleware, image_message

model, image, question = sys.argv[1:]

agent = create_agent(model, tools=[], middleware=[ReflectMiddleware()])
out = agent.invoke({"messages": [image_message(image, question)]})

print(out["messages"][-1].text)
print(out["reflection"]["status"], "-", out["reflection"]["reason"])
