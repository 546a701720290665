"""The papers' graphs, by the names that users choose them with."""

import warnings
from collections.abc import Callable, Collection, Mapping
from inspect import signature
from typing import Any

from langgraph_reflect.errors import InputError, UnusedOption, check_choice
from langgraph_reflect.graphs.cimr.graph import create_cimr
from langgraph_reflect.graphs.direct import create_direct
from langgraph_reflect.graphs.mira.graph import create_mira
from langgraph_reflect.graphs.mirror.graph import create_mirror
from langgraph_reflect.graphs.mr2ag.graph import create_mr2ag
from langgraph_reflect.graphs.runtime.state import ReflectGraph

CLAIMS = "claims"
"""The default graph's name as a method."""
PAPERS: dict[str, Callable[..., ReflectGraph]] = {
    "mirror": create_mirror,
    "mr2ag": create_mr2ag,
    "cimr": create_cimr,
    "mira": create_mira,
    "direct": create_direct,
}
METHODS = ("auto", CLAIMS, *PAPERS)
PAPERS_ONLY = {
    "rule": "mirror",
    **dict.fromkeys(("environment", "feedback", "self_correction", "context_update"), "cimr"),
}
"""The options that the default graph does not know, each with a method that does."""


def method_for(method: str, formats: Collection[str], given: Collection[str]) -> str:
    """The graph to build. `auto` is the default one, but for an environment or an adapter.

    Args:
        formats: The methods that the model's adapter was tuned for.
        given: The names of the options that are not at their defaults.
    """
    check_choice("method", method, METHODS)
    if method != "auto":
        return method
    if "environment" in given:
        return "cimr"
    suitable = ("mr2ag",) if "knowledge" in given and "mr2ag" in formats else ("mirror", "mira")
    return next((name for name in suitable if name in formats), CLAIMS)


def paper_graph(method: str, model: Any, given: Mapping[str, Any], is_named: bool) -> ReflectGraph:
    """That paper's graph. `is_named` is whether the user asked for it by `method`."""
    if model is None:
        raise InputError(f"the method {method} needs a chat model")
    if method == "mr2ag" and "knowledge" not in given:
        raise InputError("the method mr2ag needs a knowledge base: give knowledge")
    for name in lacked_by(method, given):
        if name in ("verifiers", "knowledge") and not is_named:
            step = "leave it out" if method == "cimr" else f'pass method="{CLAIMS}" to use it'
            chooser = "an environment" if method == "cimr" else "the model's adapter"
            raise InputError(f"{chooser} chooses the method {method}, which has no {name}: {step}")
        if name != "preset":
            warnings.warn(f"the method {method} has no use for {name}", UnusedOption, stacklevel=4)
    return PAPERS[method](model, **taken_by(PAPERS[method], given))


def refuse_papers_options(given: Collection[str]) -> None:
    for name in PAPERS_ONLY.keys() & given:
        method = PAPERS_ONLY[name]
        raise InputError(
            f'only a paper\'s graph has the option {name}: add method="{method}", '
            f"or --method {method} to a command"
        )


def taken_by(factory: Callable[..., Any], options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in signature(factory).parameters if name in options}


def lacked_by(method: str, options: Collection[str]) -> list[str]:
    """Those that a paper's graph does not take."""
    known = signature(PAPERS[method]).parameters if method in PAPERS else options
    return [name for name in options if name not in known]


def defaults_of(factory: Callable[..., Any], names: Collection[str]) -> dict[str, Any]:
    return {name: p.default for name, p in signature(factory).parameters.items() if name in names}
