"""The graphs, by the names that users choose them with."""

from collections.abc import Callable

from langgraph_reflect.graphs.direct import create_direct
from langgraph_reflect.graphs.mirror import create_mirror
from langgraph_reflect.graphs.state import ReflectGraph

METHODS: dict[str, Callable[..., ReflectGraph]] = {
    "auto": create_mirror,
    "mirror": create_mirror,
    "direct": create_direct,
}
