"""The graphs, by the names that users choose them with."""

from collections.abc import Callable, Collection, Mapping
from inspect import signature
from typing import Any

from langgraph_reflect.graphs.cimr.graph import create_cimr
from langgraph_reflect.graphs.combined.graph import create_reflect
from langgraph_reflect.graphs.direct import create_direct
from langgraph_reflect.graphs.mira.graph import create_mira
from langgraph_reflect.graphs.mirror.graph import create_mirror
from langgraph_reflect.graphs.mr2ag.graph import create_mr2ag
from langgraph_reflect.graphs.state import ReflectGraph


def taken_by(factory: Callable[..., Any], options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in signature(factory).parameters if name in options}


def lacked_by(method: str, options: Collection[str]) -> list[str]:
    """Those that only other methods have."""
    known = {name: signature(factory).parameters for name, factory in METHODS.items()}
    return [
        each
        for each in options
        if each not in known[method] and any(each in own for own in known.values())
    ]


def defaults_of(factory: Callable[..., Any], names: Collection[str]) -> dict[str, Any]:
    return {name: p.default for name, p in signature(factory).parameters.items() if name in names}


METHODS: dict[str, Callable[..., ReflectGraph]] = {
    "auto": create_reflect,
    "mirror": create_mirror,
    "mr2ag": create_mr2ag,
    "cimr": create_cimr,
    "mira": create_mira,
    "direct": create_direct,
}
