"""The graphs that `langgraph dev` serves. Weights load on the first question, not on import.

They run on the `small` preset, unless the environment or `.env` says otherwise:

    LANGGRAPH_REFLECT_PRESET   another preset
    LANGGRAPH_REFLECT_MODEL    a hosted model, as `init_chat_model` names it
    LANGGRAPH_REFLECT_KB       a knowledge base (without one, mr2ag looks in ./kb)
    LANGGRAPH_REFLECT_TRACES   a folder to log runs in
    LANGGRAPH_REFLECT_CLERK    the model of `expenses`, if the other cannot call tools
"""

import os
from typing import Any

from langchain.agents import create_agent
from langchain.chat_models import init_chat_model

from examples.expense_agent import expense_agent
from langgraph_reflect import (
    LocalVLM,
    ReflectMiddleware,
    create_cimr,
    create_mira,
    create_mirror,
    create_mr2ag,
    create_reflect,
)
from langgraph_reflect.environments import HumanEnvironment
from langgraph_reflect.models.presets import get_preset

hosted = os.environ.get("LANGGRAPH_REFLECT_MODEL")
preset = os.environ.get("LANGGRAPH_REFLECT_PRESET") or (None if hosted else "small")
model = init_chat_model(hosted) if hosted else LocalVLM(get_preset(str(preset)).backbone)
knowledge = os.environ.get("LANGGRAPH_REFLECT_KB") or None
traces = os.environ.get("LANGGRAPH_REFLECT_TRACES") or None
options: dict[str, Any] = {"preset": preset, "traces": traces, "show_marks": True}

reflect = create_reflect(model, knowledge=knowledge, **options).compile()
mirror = create_mirror(model, **options).compile()
mr2ag = create_mr2ag(model, knowledge=knowledge or "kb", preset=preset, traces=traces).compile()
cimr = create_cimr(model, environment=HumanEnvironment(), traces=traces).compile()
mira = create_mira(model, **options).compile()
agent = create_agent(model, middleware=[ReflectMiddleware(knowledge=knowledge, **options)])
expenses = expense_agent(os.environ.get("LANGGRAPH_REFLECT_CLERK") or model, review=True)
