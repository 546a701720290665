"""The tools that are bound to a local model, and structured output as a call to one."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple, Self

from langchain_core.exceptions import OutputParserException
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable, RunnableLambda, RunnableMap, RunnablePassthrough
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_core.utils.pydantic import is_basemodel_subclass

from langgraph_reflect.errors import InputError, check_choice

ToolLike = dict[str, Any] | type | Callable[..., Any] | BaseTool
ToolChoice = str | bool | dict[str, Any] | None
TOOL_ARGUMENTS = ("tools", "tool_choice", "parallel_tool_calls")


class Toolset(NamedTuple):
    tools: list[dict[str, Any]]
    """In OpenAI's form, which chat templates take."""
    is_forced: bool = False
    name: str | None = None
    """The tool that must be called, if the model has no choice of it."""
    parallel: bool = True

    @classmethod
    def of(
        cls,
        tools: Sequence[ToolLike] | None = None,
        tool_choice: ToolChoice = None,
        parallel_tool_calls: bool | None = None,
    ) -> Self:
        described = [as_function(tool) for tool in tools or ()]
        names = [tool["function"]["name"] for tool in described]
        parallel = parallel_tool_calls is not False
        if isinstance(tool_choice, dict):
            choice = tool_choice.get("function", tool_choice).get("name")
            check_choice("tool_choice", choice, names)
        else:
            choice = "any" if tool_choice is True else tool_choice or "auto"
            check_choice("tool_choice", choice, ["auto", "none", "any", "required", *names])
        if choice in names:
            return cls(described, True, choice, parallel)
        if choice in ("auto", "none"):
            return cls(described if choice == "auto" else [], parallel=parallel)
        if not names:
            raise InputError(f"tool_choice {choice!r} needs at least one tool")
        return cls(described, True, names[0] if len(names) == 1 else None, parallel)

    @property
    def schemas(self) -> dict[str, Any]:
        functions = (tool["function"] for tool in self.tools)
        return {function["name"]: function.get("parameters") or {} for function in functions}


def as_function(tool: ToolLike) -> dict[str, Any]:
    described = convert_to_openai_tool(tool)
    if "name" not in described.get("function", ()):
        kind = described.get("type")
        raise InputError(f"a local model calls named functions, and this {kind!r} tool is not one")
    return described


def structured(
    model: BaseChatModel, schema: dict[str, Any] | type, include_raw: bool, **options: Any
) -> Runnable[LanguageModelInput, Any]:
    """LangChain's own version gives None, and no error, for a call that is malformed."""
    tool: ToolLike = schema
    if isinstance(schema, dict) and not schema.keys() & {"name", "function", "toolSpec"}:
        if schema.get("type", "object") != "object":
            raise InputError('the schema of a structured output must have the type "object"')
        parameters = dict(schema)
        name, about = parameters.pop("title", "Answer"), parameters.pop("description", "")
        tool = {"name": name, "description": about, "parameters": parameters}
    function = as_function(tool)["function"]

    def parse(reply: AIMessage) -> Any:
        try:
            args = _arguments(reply, function["name"])
            if isinstance(schema, dict):
                _validate(args, function.get("parameters", {}))
            elif is_basemodel_subclass(schema):
                return schema(**args)
        except ValueError as error:
            raise OutputParserException(f"not a valid {function['name']}: {error}") from error
        return args

    traced = {"kwargs": {"method": "function_calling"}, "schema": function}
    bound = model.bind_tools(
        [function], tool_choice="any", ls_structured_output_format=traced, **options
    )
    parser = RunnableLambda(parse)
    if not include_raw:
        return bound | parser
    parsed = RunnablePassthrough.assign(
        parsed=itemgetter("raw") | parser, parsing_error=lambda _: None
    )
    failed = RunnablePassthrough.assign(parsed=lambda _: None)
    return RunnableMap(raw=bound) | parsed.with_fallbacks([failed], exception_key="parsing_error")


def _arguments(reply: AIMessage, name: str) -> dict[str, Any]:
    for call in reply.tool_calls:
        if call["name"] == name:
            return call["args"]
    if reply.response_metadata.get("finish_reason") == "length":
        raise ValueError("the reply was cut off, so raise max_tokens")
    errors = (call["error"] for call in reply.invalid_tool_calls if call["error"])
    raise ValueError(next(errors, "the model wrote no call that can be read"))


def _validate(args: dict[str, Any], schema: dict[str, Any]) -> None:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match
    from jsonschema.validators import validator_for
    from referencing import Registry

    # With a registry of its own, it does not download what a `$ref` points to.
    validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    if error := best_match(validator.iter_errors(args)):
        raise ValueError(f"{error.json_path}: {error.message}")
