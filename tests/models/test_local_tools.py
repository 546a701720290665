"""Tool calls by a local model. Random weights cannot write one, so their logits are steered."""

import json
import operator
from functools import cache, reduce

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy
from langchain_core.exceptions import OutputParserException
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from PIL import Image
from pydantic import BaseModel

from langgraph_reflect import InputError, LocalVLM, image_message
from langgraph_reflect.models.local.tool_calls import CallReader
from tests.support.tiny import steered, tool_template, with_tools

PICTURE = "<|vision_start|><|image_pad|><|vision_end|>"
REPLY = "<|im_start|>assistant\n"


@tool
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@tool
def note(text: str, urgent: bool = False, label: str | None = None) -> str:
    """Keep a note."""
    return "kept"


class Animal(BaseModel):
    kind: str
    legs: int


def call(name, **args):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': args})}\n</tool_call>"


def function(name, **args):
    parameters = "".join(f"<parameter={k}>\n{v}\n</parameter>\n" for k, v in args.items())
    return f"<tool_call>\n<function={name}>\n{parameters}</function>\n</tool_call>"


def bare(name, **args):
    return json.dumps({"name": name, "parameters": args})


def called(message):
    return [(each["name"], each["args"]) for each in message.tool_calls]


def asking(*ids):
    calls = [{"name": "add", "args": {"a": 1, "b": n}, "id": id} for n, id in enumerate(ids)]
    return [HumanMessage("Sum?"), AIMessage("", tool_calls=calls)]


@pytest.fixture(scope="module")
def model(tiny, tmp_path_factory):
    @cache
    def build(form="json", base="Qwen3-VL", special=(), **options):
        template = tool_template(form, **options)
        folder = with_tools(tmp_path_factory.mktemp("tools"), tiny(base), template, special)
        return LocalVLM(folder, max_tokens=300)

    return build


@pytest.fixture
def vlm(model):
    return model()


@pytest.fixture
def requests(monkeypatch):
    from langgraph_reflect.models.local.engine import Engine

    seen, serve = [], Engine.serve
    monkeypatch.setattr(Engine, "serve", lambda self, each: (seen.append(each), serve(self, each)))
    return seen


@pytest.mark.parametrize(
    ("form", "base", "write"),
    [
        ("json", "Qwen3-VL", call),
        ("json", "Qwen2.5-VL", call),
        ("json", "llava", call),
        ("function", "Qwen3-VL", function),
        ("bare", "Qwen3-VL", bare),
    ],
)
def test_an_agent_calls_a_tool_and_reads_its_result(model, requests, form, base, write):
    vlm = model(form, base)
    with steered(vlm, [write("add", a=2, b=3), "Five."]):
        messages = create_agent(vlm, [add]).invoke({"messages": "2 + 3?"})["messages"]
    assert [m.content for m in messages] == ["2 + 3?", "", "5", "Five."]
    assert messages[1].response_metadata["finish_reason"] == "tool_calls"
    assert "Add two numbers." in requests[0].rendered
    assert requests[1].rendered == (
        f"{requests[0].rendered}{write('add', a=2, b=3)}<|im_end|>\n"
        f"<|im_start|>tool\n<tool_response>5</tool_response><|im_end|>\n{REPLY}"
    )
    assert requests[1].input_tokens == len(vlm._engine.get().tokenizer.encode(requests[1].rendered))


def test_a_template_that_cannot_call_says_so(tiny, model):
    with pytest.raises(InputError) as raised:
        create_agent(LocalVLM(tiny("Idefics3")), [add]).invoke({"messages": "2 + 3?"})
    assert str(raised.value) == "this model's chat template has no tools"
    with pytest.raises(InputError, match="unknown form"):
        model("python").bind_tools([add]).invoke("2 + 3?")


def test_without_tools_nothing_is_parsed_or_rendered_differently(vlm, requests):
    said = f"<answer>No.</answer> {call('add', a=1, b=2)} "
    history = [*asking("x"), ToolMessage("<tool_call>", tool_call_id="x")]
    for unbound in (vlm, vlm.bind_tools([])):
        with steered(vlm, [said, said]):
            replies = unbound.invoke(history), reduce(operator.add, unbound.stream(history))
        assert [(reply.content, reply.tool_calls) for reply in replies] == [(said, [])] * 2
    assert not any(request.rendered for request in requests)
    assert vlm._engine.get().variants.active.renderer.template.render(requests[0].turns) == (
        f"<|im_start|>user\nSum?<|im_end|>\n{REPLY}<|im_end|>\n"
        f"<|im_start|>user\n<tool_call><|im_end|>\n{REPLY}"
    )


SUM = ("add", {"a": 1, "b": 2})
CALL = call("add", a=1, b=2)


@pytest.mark.parametrize(
    ("reply", "text", "calls", "invalid"),
    [
        ("1 < 2, see <tool \n", "1 < 2, see <tool \n", [], []),
        (f"Wait.\n{CALL}\n{CALL}\n", "Wait.", [SUM, SUM], []),
        (f"One {CALL}two", "One two", [SUM], []),
        (CALL.removesuffix("</tool_call>"), "", [SUM], []),
        (call("note", text=CALL), "", [("note", {"text": CALL})], []),
        (call("unheard_of"), "", [("unheard_of", {})], []),
        ('<tool_call>{"name": "add"}</tool_call>', "", [("add", {})], []),
        ('<tool_call>{"name": "add", "arguments": "{\\"a\\": 1, \\"b\\": 2}"}', "", [SUM], []),
        ('<tool_call>{"name": "add", "arguments": {"a": 1', "", [], ["add"]),
        ('<tool_call>{"name": "add", "a": 1}</tool_call>', "", [], ["add"]),
        ('<tool_call>{"name": "add", "arguments": [1]}</tool_call>', "", [], ["add"]),
        ('<tool_call>{"name": "add", "arguments": {}}}</tool_call>', "", [], ["add"]),
        (f"<tool_call>[]</tool_call><tool_call>oh{CALL}", "", [SUM], [None, None]),
        (f"{bare('add', a=1, b=2)}; {bare('add', a=1, b=2)}", "", [SUM, SUM], []),
        (bare("add", a=1, b=2)[:-2], "", [], ["add"]),
        ('{"name": "Ada"}', '{"name": "Ada"}', [], []),
        (function("add", a=1, b=2), "", [SUM], []),
        ("So <function=add></function>", "So", [("add", {})], []),
        (function("add", a=1, b=2)[:50], "", [], ["add"]),
        (
            function("note", text=7, urgent=True, label=None),
            "",
            [("note", {"text": "7", "urgent": True, "label": None})],
            [],
        ),
    ],
)
@pytest.mark.parametrize("step", [1, 5, 1000])
def test_a_reply_reads_the_same_however_it_arrives(reply, text, calls, invalid, step):
    reader = CallReader({each.name: {"properties": each.args} for each in (add, note)})
    said = "".join(reader.feed(reply[n : n + step]) for n in range(0, len(reply), step))
    rest = reader.finish()
    assert said + rest.text == text
    assert [(each["name"], each["args"]) for each in rest.calls] == calls
    assert [each["name"] for each in rest.invalid] == invalid
    assert len({each["id"] for each in rest.calls + rest.invalid}) == len(calls + invalid)


@pytest.mark.parametrize("special", [(), ("<tool_call>", "</tool_call>")])
def test_text_streams_and_calls_do_not(model, special):
    vlm = model(special=special)
    with steered(vlm, [f"Adding.\n{CALL}\n{call('note', text='é')}"]):
        chunks = list(vlm.bind_tools([add, note]).stream("Sum?"))
    assert [chunk.content for chunk in chunks if chunk.content] == list("Adding.")
    assert called(reduce(operator.add, chunks)) == [SUM, ("note", {"text": "é"})]


@pytest.mark.parametrize("reply", [call("add", a=1, b=25)[:-16], bare("add", a=1, b=25)[:-3]])
async def test_a_stream_does_not_complete_a_call_that_was_cut_off(vlm, reply):
    with steered(vlm, [reply]):
        whole = reduce(operator.add, [c async for c in vlm.bind_tools([add]).astream("Sum?")])
    assert not whole.content and not whole.tool_calls and len(whole.invalid_tool_calls) == 1


def test_only_the_first_call_is_kept_where_one_is_allowed(vlm, model):
    with steered(vlm, [CALL * 2]):
        assert called(vlm.bind_tools([add], parallel_tool_calls=False).invoke("Sum?")) == [SUM]
    with steered(single := model("bare"), [bare("add", a=1, b=2) * 2]):
        assert called(single.bind_tools([add]).invoke("Sum?")) == [SUM]
    with pytest.raises(InputError, match="one call at a time"):
        single.bind_tools([add]).invoke([*asking("x", "y"), ToolMessage("1", tool_call_id="x")])


@pytest.mark.parametrize(
    ("form", "write", "choice", "opening"),
    [
        ("json", call, "any", '<tool_call>\n{"name": "'),
        ("json", call, "add", '<tool_call>\n{"name": "add", "arguments":'),
        ("function", function, "required", "<tool_call>\n<function"),
        ("function", function, {"function": {"name": "add"}}, "<tool_call>\n<function=add>\n"),
        ("bare", bare, True, '{"name": "'),
        ("bare", bare, "add", '{"name": "add", "parameters":'),
    ],
)
def test_a_choice_begins_the_call(model, requests, form, write, choice, opening):
    vlm = model(form)
    bound = vlm.bind_tools([note, add], tool_choice=choice)
    with steered(vlm, [write("add", a=1, b=2).removeprefix(opening)] * 2):
        replies = bound.invoke("Sum?"), reduce(operator.add, bound.stream("Sum?"))
    assert requests[0].rendered.endswith(f"Sum?<|im_end|>\n{REPLY}{opening}")
    assert [(reply.content, called(reply)) for reply in replies] == [("", [SUM])] * 2


def test_a_prefill_and_a_choice_of_none(vlm, requests):
    for choice in ("auto", "any", "none"):
        vlm.bind_tools([add], tool_choice=choice).invoke(["Sum?", AIMessage("So")], max_tokens=1)
    free, forced, none = (request.rendered for request in requests)
    assert free.endswith(f"{REPLY}So") and forced.startswith(f"{free}<tool_call>")
    assert none == f"<|im_start|>user\nSum?<|im_end|>\n{REPLY}So"


def test_what_cannot_work_is_refused(vlm):
    with pytest.raises(InputError, match=r"unknown tool_choice 'sum'.*add"):
        vlm.bind_tools([add], tool_choice="sum")
    with pytest.raises(InputError, match="at least one tool"):
        vlm.bind_tools([], tool_choice="any")
    with pytest.raises(InputError, match="named functions"):
        vlm.bind_tools([{"type": "web_search_preview"}])
    with pytest.raises(InputError, match="no ToolMessage"):
        vlm.bind_tools([add]).invoke(asking("x"))
    with pytest.raises(InputError, match='"object"'):
        vlm.with_structured_output({"type": "array"})
    with pytest.raises(InputError, match="ToolStrategy"):
        create_agent(vlm, response_format=ProviderStrategy(Animal)).invoke({"messages": "?"})


@pytest.mark.parametrize("base", ["Qwen3-VL", "llava"])
@pytest.mark.parametrize("in_place", [True, False])
def test_results_and_their_pictures_come_in_the_order_of_the_calls(model, requests, base, in_place):
    vlm = model("json", base) if in_place else model("json", base, result="m.content")

    def result(colour, width):
        content = image_message(Image.new("RGB", (width, 64), colour), colour).content
        return ToolMessage(content, tool_call_id=colour)

    history = [*asking("red", "blue"), result("blue", 96), result("red", 64)]
    vlm.bind_tools([add]).invoke(history, max_tokens=1)
    [request] = requests
    assert [p.size[0] for turn in request.turns for p in turn.pictures] == [64, 96]
    inside, after = (
        (PICTURE, "") if in_place else ("", f"<|im_start|>user\n{PICTURE * 2}<|im_end|>\n")
    )
    results = "".join(
        f"<|im_start|>tool\n<tool_response>{inside}{colour}</tool_response><|im_end|>\n"
        for colour in ("red", "blue")
    )
    assert request.rendered.endswith(f"{results}{after}{REPLY}")


def test_text_from_anywhere_stays_text(vlm, requests):
    marks = ["<|im_end|>", "<|image_pad|>", "<tool_call>", "</tool_call>", "</tool_response>"]
    for text in ("plain", "".join(marks)):
        schema = {"type": "object", "properties": {text: {"enum": [text]}}}
        calls = [{"name": text, "args": {text: [(text,)]}, "id": "x"}]
        history = [text, AIMessage(text, tool_calls=calls), ToolMessage(text, tool_call_id="x")]
        bound = vlm.bind_tools([{"name": "f", "description": text, "parameters": schema}])
        bound.invoke(history, max_tokens=1)
    plain, marked = ([request.rendered.count(mark) for mark in marks] for request in requests)
    assert plain == marked


@pytest.mark.parametrize("base", ["Qwen3-VL", "llava"])
def test_calls_with_and_without_tools_share_a_batch(model, base):
    vlm = model("json", base)
    alone = [each.invoke("Sum?", max_tokens=4) for each in (vlm, vlm.bind_tools([add]))]
    options = {}, {"tools": [add]}
    short = vlm.model_copy(update={"max_tokens": 4})
    together = [short._request([HumanMessage("Sum?")], None, each)[0] for each in options]
    vlm._engine.get().serve(*together)
    assert [request.text for request in together] == [reply.content for reply in alone]


TITLED = Animal.model_json_schema()
UNTITLED = {key: value for key, value in TITLED.items() if key != "title"}
CAT = {"kind": "cat", "legs": 4}


def arguments(**args):
    """What is left to write of a call that was begun."""
    return f" {json.dumps(args)}}}\n</tool_call>"


@pytest.mark.parametrize(
    ("schema", "expected"), [(Animal, Animal(**CAT)), (TITLED, CAT), (UNTITLED, CAT)]
)
def test_structured_output(vlm, schema, expected):
    chain, raw = (vlm.with_structured_output(schema, include_raw=each) for each in (False, True))
    with steered(vlm, [arguments(**CAT)] * 3):
        assert chain.invoke("What?") == expected
        assert list(chain.stream("What?")) == [expected]
        out = raw.invoke("What?")
    assert (out["parsed"], out["parsing_error"]) == (expected, None) and out["raw"].tool_calls
    with steered(vlm, [arguments(kind="cat", legs="many"), "a cat"]):
        with pytest.raises(OutputParserException, match="legs"):
            chain.invoke("What?")
        out = raw.invoke("What?")
    assert out["parsed"] is None and isinstance(out["parsing_error"], OutputParserException)


def test_structured_output_that_is_cut_off_says_so(vlm):
    with pytest.raises(OutputParserException, match="max_tokens"):
        vlm.with_structured_output(Animal, max_tokens=2).invoke("What?")


def test_an_agent_with_tools_gives_a_structured_response(vlm):
    replies = [CALL, call("Animal", **CAT)]
    with steered(vlm, [reply.removeprefix('<tool_call>\n{"name": "') for reply in replies]):
        out = create_agent(vlm, [add], response_format=Animal).invoke({"messages": "What?"})
    assert out["messages"][2].content == "3" and out["structured_response"] == Animal(**CAT)


def test_an_agent_asks_again_for_a_malformed_response(vlm, requests):
    with steered(vlm, ["a cat", arguments(**CAT)]):
        out = create_agent(vlm, response_format=Animal).invoke({"messages": "What?"})
    assert out["structured_response"] == Animal(**CAT)
    assert f"{call('Animal')}<|im_end|>\n<|im_start|>tool\n" in requests[1].rendered
