"""Test an agent with no weights and no network: python examples/scripted_model.py"""

from langchain.agents import create_agent
from PIL import Image

from langgraph_reflect import ReflectMiddleware, image_message
from langgraph_reflect.testing import ScriptedModel

box = {"left": 700, "top": 600, "right": 950, "bottom": 900}
claim = {"quote": "two", "question": "How many dogs?", "kind": "count", "value": 2, "box": box}
reading = {"answers": [{"number": 1, "answer": "3"}]}
model = ScriptedModel(
    [
        "There are two dogs.",  # the draft
        {"claims": [claim]},  # the plan: what to check, and where
        reading,  # of a crop, without the draft
        reading,  # of a wider one
        {"verdicts": [{"number": 1, "verdict": "reading"}]},  # the judge
    ]
)
agent = create_agent(model, middleware=[ReflectMiddleware()])
out = agent.invoke({"messages": [image_message(Image.new("RGB", (400, 300)), "How many dogs?")]})

print(out["messages"][-1].text)
print(out["reflection"]["status"])
