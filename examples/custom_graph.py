"""Check a node's answer in a graph of your own: python examples/custom_graph.py IMAGE QUESTION

It runs the `small` preset on this machine, and needs the `local` extra.
"""

import sys
from typing import Any

from langgraph.graph import START, MessagesState, StateGraph

from langgraph_reflect import LocalVLM, Report, image_message, reflect_node


class State(MessagesState):
    reflection: Report


model = LocalVLM("HuggingFaceTB/SmolVLM-256M-Instruct")


def answer(state: State) -> dict[str, Any]:
    return {"messages": [model.invoke(state["messages"])]}


builder = StateGraph(State)
builder.add_node("answer", answer)
builder.add_node("check", reflect_node(model, preset="small"))
builder.add_edge(START, "answer").add_edge("answer", "check")

image, question = sys.argv[1:]
inputs: Any = {"messages": [image_message(image, question)]}
out = builder.compile().invoke(inputs)

print(out["messages"][-1].text)
print(out["reflection"]["status"], "- the draft was:", out["reflection"]["draft"])
