"""Test an agent with no weights and no network: python examples/scripted_model.py"""

from langchain.agents import create_agent
from PIL import Image

from langgraph_reflect import ReflectMiddleware, image_message
from langgraph_reflect.testing import ScriptedModel

model = ScriptedModel(
    [
        "No, there is no dog.",  # the draft
        {"critique": "I may have missed one in a corner.", "anchor": "dog"},
        *["no", "no", "no", "yes"],  # the search over four tiles
        {"seen": "yes", "answer": "Yes, at the bottom right."},  # from the marked picture
        "yes",  # from the crop
    ]
)
agent = create_agent(model, middleware=[ReflectMiddleware()])
out = agent.invoke({"messages": [image_message(Image.new("RGB", (400, 300)), "Is there a dog?")]})

print(out["messages"][-1].text)
print(out["reflection"]["status"])
