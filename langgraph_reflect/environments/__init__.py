"""What CIMR acts on."""

from langgraph_reflect.environments.adapters import HumanEnvironment, ToolEnvironment
from langgraph_reflect.environments.form import Form
from langgraph_reflect.environments.protocol import Environment, Observation
from langgraph_reflect.environments.tabletop import Tabletop

__all__ = ["Environment", "Form", "HumanEnvironment", "Observation", "Tabletop", "ToolEnvironment"]
