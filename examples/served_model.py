"""Stream from a served model: python examples/served_model.py URL MODEL IMAGE QUESTION

URL is an OpenAI-compatible address, such as vLLM's http://127.0.0.1:8000/v1. It needs the
`openai` extra.
"""

import sys
from typing import Any

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from langgraph_reflect import ReflectMiddleware, image_message

url, name, image, question = sys.argv[1:]

# Without a cap on tokens, a small model can repeat itself until its context is full.
model = ChatOpenAI(
    model=name,
    base_url=url,
    api_key=SecretStr("none"),
    temperature=0,
    timeout=120,
    max_completion_tokens=512,
)
agent = create_agent(model, middleware=[ReflectMiddleware(max_seconds=300)])

inputs: Any = {"messages": [image_message(image, question)]}
event: Any
for mode, event in agent.stream(inputs, stream_mode=["custom", "messages"]):
    if mode == "custom":
        print(f"[{event['stage']}]", file=sys.stderr)
    else:
        print(event[0].text, end="")
print()
