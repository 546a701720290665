"""One server on loopback that speaks the providers' APIs, and refuses what they would.

Its script is a `ScriptedModel`'s: a function of the messages, which gives text, JSON, an
`AIMessage` with tool calls, or a `Refused`. The refusals use the services' own words.
"""

import base64
import json
import math
import os
import re
import struct
import zlib
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count, pairwise
from unittest.mock import patch

from langchain.chat_models import init_chat_model
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from benchmarks.capable import Capable
from langgraph_reflect.images.pdf import page_sizes
from tests.support import agents
from tests.support.fakes import pictures_in
from tests.support.server import serving

TOP = [{"token": "Yes", "logprob": math.log(0.6)}, {"token": " no", "logprob": math.log(0.2)}]
CLAUDE_ON_BEDROCK = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
# So that boto reads none of the machine's settings, and never asks for instance metadata.
NO_AWS_ACCOUNT = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "none",
    "AWS_SECRET_ACCESS_KEY": "none",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}


class Refused(Exception):
    def __init__(self, message, status=400):
        self.message, self.status = message, status


def require(is_fine, message, status=400):
    if not is_fine:
        raise Refused(message, status)


@dataclass
class Said:
    """A reply, in no provider's form. `calls` holds an id, a name and arguments for each."""

    number: int
    text: str
    calls: list
    ending: str | None

    def logprobs(self, body):
        token = {"token": self.text, "logprob": TOP[0]["logprob"], "top_logprobs": TOP}
        return [token] if body.get("logprobs") else None


def cut_off(text, ending):
    return AIMessage(text, response_metadata={"ending": ending})


def clerk(*totals):
    """A script for the example's expense agent, which tries to book each of these in turn."""
    shop = {"merchant": "King's Confectionery", "category": "meals"}
    turns = iter([*(agents.call("book_expense", total=total, **shop) for total in totals), "Done."])
    return Capable({"total": "9.90"}, draft=lambda _: next(turns)).reply


def message_of(role, texts, pictures=(), calls=(), answers=None):
    content = [{"type": "text", "text": text} for text in texts if text]
    content += [{"type": "image", "base64": each.rpartition(",")[2]} for each in pictures]
    if answers is not None:
        return ToolMessage(content, tool_call_id=answers)
    if role in ("assistant", "model"):
        return AIMessage(content, tool_calls=[dict(id=i, name=n, args=a) for i, n, a in calls])
    return (HumanMessage if role == "user" else SystemMessage)(content)


def blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def each_of(parts, key):
    return [part[key] for part in parts if key in part]


def halves(text):
    return [each for each in (text[: len(text) // 2], text[len(text) // 2 :]) if each]


def require_results(messages, no_result, no_call):
    waiting = []
    for message in messages:
        if message.type == "tool":
            require(message.tool_call_id in waiting, no_call)
            waiting.remove(message.tool_call_id)
        else:
            require(not waiting, no_result)
            waiting = [call["id"] for call in getattr(message, "tool_calls", [])]
    require(not waiting, no_result)


def require_pages(pdfs, message):
    """Of PDFs in base64."""
    files = (base64.b64decode(each.rpartition(",")[2]) for each in pdfs)
    require(sum(len(page_sizes(file, "pdf")) for file in files) <= 100, message)


def require_strict(schema):
    """What a server needs of a schema in order to decode by it."""
    if isinstance(schema, dict) and "properties" in schema:
        require(schema.get("additionalProperties") is False, "'additionalProperties' must be false")
        require({*schema.get("required", ())} == {*schema["properties"]}, "'required' lacks a key")
    if isinstance(schema, dict | list):
        require("default" not in schema, "'default' is not permitted")
        for inner in schema.values() if isinstance(schema, dict) else schema:
            require_strict(inner)


class OpenAI:
    path, model, options, cut = "/chat/completions", "openai:m", {}, "length"

    def read(self, body):
        require(
            body.get("stream") or "stream_options" not in body,
            "The 'stream_options' parameter is only allowed when 'stream' is enabled.",
        )
        if (held := body.get("response_format", {}).get("json_schema", {})).get("strict"):
            require_strict(held["schema"])
        files = [f for each in body["messages"] for f in each_of(blocks(each["content"]), "file")]
        require(all("filename" in file for file in files), "Missing required parameter: filename")
        require_pages(each_of(files, "file_data"), "The files have more than 100 pages.")
        messages = []
        for each in body["messages"]:
            parts = blocks(each["content"])
            pictures = each_of(each_of(parts, "image_url"), "url")
            require(
                each["role"] == "user" or not pictures,
                "Image URLs are only allowed for messages with role 'user'",
            )
            calls = [
                (call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
                for call in each.get("tool_calls", [])
            ]
            texts, answers = each_of(parts, "text"), each.get("tool_call_id")
            messages.append(message_of(each["role"], texts, pictures, calls, answers))
        require_results(
            messages,
            "An assistant message with 'tool_calls' must be followed by tool messages",
            "Messages with role 'tool' must be a response to a message with 'tool_calls'",
        )
        return messages

    def whole(self, said, body):
        calls = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(a)}}
            for id, name, a in said.calls
        ]
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": said.text or None, "tool_calls": calls},
            "finish_reason": said.ending or ("tool_calls" if calls else "stop"),
            "logprobs": {"content": said.logprobs(body)},
        }
        usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12}
        return {"id": f"c{said.number}", "model": "m", "choices": [choice], "usage": usage}

    def events(self, whole):
        [choice] = whole["choices"]
        deltas = [{"role": "assistant"}]
        deltas += [{"content": each} for each in halves(choice["message"]["content"] or "")]
        for index, call in enumerate(choice["message"]["tool_calls"]):
            first, rest = halves(call["function"]["arguments"])
            begun = {**call, "function": {**call["function"], "arguments": first}}
            for part in begun, {"function": {"arguments": rest}}:
                deltas.append({"tool_calls": [{"index": index, **part}]})
        ending = {"delta": {}, "finish_reason": choice["finish_reason"]}
        chunk = {"id": whole["id"], "model": "m", "object": "chat.completion.chunk"}
        for each in [*({"delta": delta} for delta in deltas), ending]:
            yield {**chunk, "choices": [{"index": 0, **each}]}


class Responses:
    """It reasons before each reply, as most of this API's models do."""

    path, model, options = "/responses", "openai:m", {"use_responses_api": True}
    cut = "max_output_tokens"

    def __init__(self):
        self.stored = {None: []}

    def items(self, body):
        return [*self.stored[body.get("previous_response_id")], *body["input"]]

    def read(self, body):
        require("logprobs" not in body, "Unknown parameter: 'logprobs'.")
        messages = []
        for item, following in pairwise([*self.items(body), {}]):
            if item.get("type") == "reasoning":
                require(
                    following.get("id", "").endswith(item["id"].removeprefix("rs")),
                    "Item of type 'reasoning' was provided without its required following item.",
                )
            elif item.get("type") == "function_call":
                if messages[-1].type != "ai":
                    messages.append(AIMessage(""))
                arguments = json.loads(item["arguments"])
                messages[-1].tool_calls += [
                    {"id": item["call_id"], "name": item["name"], "args": arguments}
                ]
            else:
                parts = blocks(item.get("content", item.get("output")))
                content = each_of(parts, "text"), each_of(parts, "image_url")
                messages.append(message_of(item.get("role"), *content, answers=item.get("call_id")))
        require_results(
            messages,
            "No tool output found for function call",
            "No tool call found for function call output",
        )
        return messages

    def whole(self, said, body):
        output = [{"type": "reasoning", "id": f"rs_{said.number}", "summary": []}]
        if said.text:
            content = [{"type": "output_text", "text": said.text, "annotations": []}]
            output += [dict(type="message", id=f"msg_{said.number}", role="assistant")]
            output[-1]["content"] = content
        for id, name, arguments in said.calls:
            call = {"call_id": id, "name": name, "arguments": json.dumps(arguments)}
            output.append({"type": "function_call", "id": f"fc_{id}_{said.number}", **call})
        self.stored[id := f"resp_{said.number}"] = [*self.items(body), *output]
        return {
            "id": id,
            "object": "response",
            "model": "m",
            "output": output,
            "status": "incomplete" if said.ending else "completed",
            "incomplete_details": said.ending and {"reason": said.ending},
            "usage": {"input_tokens": 10, "output_tokens": 2, "total_tokens": 12},
        }

    def events(self, whole):
        yield {"type": "response.created", "response": {**whole, "output": []}}
        for index, item in enumerate(whole["output"]):
            at = {"output_index": index, "item_id": item["id"], "content_index": 0}
            empty = {k: type(v)() if k in ("arguments", "content") else v for k, v in item.items()}
            yield {"type": "response.output_item.added", "item": empty, **at}
            for each in halves(item.get("arguments", "")):
                yield {"type": "response.function_call_arguments.delta", "delta": each, **at}
            for text in each_of(item.get("content", []), "text"):
                for each in halves(text):
                    yield {"type": "response.output_text.delta", "delta": each, **at}
                yield {"type": "response.output_text.done", "text": text, **at}
            yield {"type": "response.output_item.done", "item": item, **at}
        yield {"type": f"response.{whole['status']}", "response": whole}


class Anthropic:
    path, model, options, cut = "/v1/messages", "anthropic:m", {}, "max_tokens"

    def read(self, body):
        require(len(json.dumps(body)) <= 32_000_000, "Request exceeds the maximum size", 413)
        every = [part for each in body["messages"] for part in blocks(each["content"])]
        pdfs = [part["source"]["data"] for part in every if part["type"] == "document"]
        require_pages(pdfs, "A maximum of 100 PDF pages may be provided.")
        messages = []
        for each in body["messages"]:
            parts = blocks(each["content"])
            results = [part for part in parts if part["type"] == "tool_result"]
            for part in results:
                inside = self.content(blocks(part["content"]))
                messages.append(message_of("tool", *inside, answers=part["tool_use_id"]))
            if not results or len(parts) > len(results):
                calls = [(p["id"], p["name"], p["input"]) for p in parts if p["type"] == "tool_use"]
                messages.append(message_of(each["role"], *self.content(parts), calls))
        sides = [max(picture.size) for picture in pictures_in(messages)]
        require(max(sides, default=0) <= 8000, "image dimensions exceed max allowed size: 8000")
        require(
            len(sides) <= 20 or max(sides) <= 2000,
            "At least one of the image dimensions exceed max allowed size for many-image "
            "requests: 2000 pixels",
        )
        require_results(
            messages,
            "`tool_use` ids were found without `tool_result` blocks immediately after",
            "unexpected `tool_use_id` found in `tool_result` blocks",
        )
        return messages

    def content(self, parts):
        texts = each_of(parts, "text")
        pictures = [part["source"]["data"] for part in parts if part["type"] == "image"]
        require(all(texts), "text content blocks must be non-empty")
        require(all(len(each) <= 5 * 2**20 for each in pictures), "image exceeds 5 MB maximum")
        return texts, pictures

    def whole(self, said, body):
        text, calls = said.text, said.calls
        if forced := body.get("tool_choice", {}).get("name"):
            text, calls = "", calls or [("forced", forced, json.loads(text))]
        content = [{"type": "text", "text": text}] if text else []
        content += [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in calls]
        return {
            "id": f"msg_{said.number}",
            "type": "message",
            "role": "assistant",
            "model": "m",
            "content": content,
            "stop_reason": said.ending or ("tool_use" if calls else "end_turn"),
            "usage": {"input_tokens": 10, "output_tokens": 2},
        }

    def events(self, whole):
        yield {"type": "message_start", "message": {**whole, "content": [], "stop_reason": None}}
        for index, block in enumerate(whole["content"]):
            if block["type"] == "text":
                empty, kind, key, text = {"text": ""}, "text_delta", "text", block["text"]
            else:
                empty, kind, key = {"input": {}}, "input_json_delta", "partial_json"
                text = json.dumps(block["input"])
            at = {"index": index}
            yield {"type": "content_block_start", "content_block": {**block, **empty}, **at}
            for each in halves(text):
                yield {"type": "content_block_delta", "delta": {"type": kind, key: each}, **at}
            yield {"type": "content_block_stop", **at}
        ending = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
        yield {"type": "message_delta", "delta": ending, "usage": whole["usage"]}
        yield {"type": "message_stop"}


class Gemini:
    """It signs the first call of a reply, and wants that signature back."""

    path, model, options, cut = "/models/", "google_genai:m", {"vertexai": False}, "MAX_TOKENS"
    signature = "c2lnbmVk"

    def read(self, body):
        require(
            len(json.dumps(body)) <= 20 * 2**20,
            "Request payload size exceeds the limit: 20971520 bytes.",
        )
        messages = []
        for each in body["contents"]:
            parts = each["parts"]
            signatures = [p.get("thoughtSignature") for p in parts if "functionCall" in p]
            require(
                signatures[:1] in ([], [self.signature]),
                "Function call is missing a thought_signature in functionCall parts.",
            )
            calls = [(c["name"], c["name"], c["args"]) for c in each_of(parts, "functionCall")]
            pictures = [
                data["data"].replace("-", "+").replace("_", "/")
                for data in each_of(parts, "inlineData")
                if "image/" in data.get("mimeType", data.get("mime_type"))
            ]
            messages += [
                message_of("tool", [json.dumps(result["response"])], answers=result["name"])
                for result in each_of(parts, "functionResponse")
            ] or [message_of(each["role"], each_of(parts, "text"), pictures, calls)]
        unequal = (
            "Please ensure that the number of function response parts is equal to the number of "
            "function call parts of the function call turn."
        )
        require_results(messages, unequal, unequal)
        return messages

    def whole(self, said, body):
        calls = [{"functionCall": {"name": name, "args": args}} for _, name, args in said.calls]
        for first in calls[:1]:
            first["thoughtSignature"] = self.signature
        content = {"role": "model", "parts": [{"text": said.text}] * bool(said.text) + calls}
        usage = {"promptTokenCount": 10, "candidatesTokenCount": 2, "totalTokenCount": 12}
        candidate = {"content": content, "finishReason": said.ending or "STOP"}
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "m"}

    def events(self, whole):
        [candidate] = whole["candidates"]
        for part in candidate["content"]["parts"]:
            for each in [{"text": text} for text in halves(part.get("text", ""))] or [part]:
                yield {"candidates": [{"content": {"role": "model", "parts": [each]}}]}
        ending = {**candidate, "content": {"role": "model", "parts": [{"text": ""}]}}
        yield {**whole, "candidates": [ending]}


class Ollama:
    path, model, options, cut = "/api/chat", "ollama:m", {}, "length"

    def read(self, body):
        messages = []
        for each in body["messages"]:
            functions = each_of(each.get("tool_calls", []), "function")
            calls = [("", call["name"], call["arguments"]) for call in functions]
            content = [each.get("content", "").strip()], each.get("images", [])
            answers = "" if each["role"] == "tool" else None
            messages.append(message_of(each["role"], *content, calls, answers))
        return messages

    def whole(self, said, body):
        calls = [{"function": {"name": name, "arguments": args}} for _, name, args in said.calls]
        return {
            "model": "m",
            "message": {"role": "assistant", "content": said.text, "tool_calls": calls},
            "logprobs": said.logprobs(body),
            "done": True,
            "done_reason": said.ending or "stop",
            "prompt_eval_count": 10,
            "eval_count": 2,
        }

    def events(self, whole):
        blank, logprobs = {"role": "assistant", "content": ""}, whole["logprobs"]
        parts = [{"content": each} for each in halves(whole["message"]["content"])]
        for part in parts + [{"tool_calls": [each]} for each in whole["message"]["tool_calls"]]:
            yield {"model": "m", "message": blank | part, "logprobs": logprobs, "done": False}
            logprobs = None
        yield {**whole, "message": blank, "logprobs": None}


class Bedrock:
    """The Converse API, with the limits that botocore's model of the service lists."""

    path, model, options, cut = (
        "/converse",
        f"bedrock_converse:{CLAUDE_ON_BEDROCK}",
        {},
        "max_tokens",
    )

    def read(self, body):
        messages = []
        for each in body["messages"]:
            parts = each["content"]
            require(
                each["role"] == "user" or not each_of(parts, "image") + each_of(parts, "document"),
                "Only a user's message can have images and documents.",
            )
            require(
                each_of(parts, "text") or not each_of(parts, "document"),
                "A text block must be included when using documents.",
            )
            results = each_of(parts, "toolResult")
            for result in results:
                inside = self.content(result["content"])
                messages.append(message_of("tool", *inside, answers=result["toolUseId"]))
            if len(parts) > len(results):
                calls = [(c["toolUseId"], c["name"], c["input"]) for c in each_of(parts, "toolUse")]
                messages.append(message_of(each["role"], *self.content(parts), calls))
        every = [part for each in body["messages"] for part in each["content"]]
        self.require_files(each_of(every, "document"), pictures_in(messages))
        roles = [each["role"] for each in body["messages"]]
        require(roles[0] == "user", "A conversation must start with a user message.")
        require(all(a != b for a, b in pairwise(roles)), "A conversation must alternate roles.")
        require(
            "toolConfig" in body or not each_of(every, "toolUse"),
            "The toolConfig field must be defined when using toolUse and toolResult blocks.",
        )
        require_results(
            messages,
            "Expected toolResult blocks for the following Ids",
            "The number of toolResult blocks exceeds the number of toolUse blocks",
        )
        return messages

    def content(self, parts):
        texts = each_of(parts, "text")
        pictures = [image["source"]["bytes"] for image in each_of(parts, "image")]
        require(all(map(str.strip, texts)), "The text field in the ContentBlock object is blank.")
        require(all(len(each) <= 5_000_000 for each in pictures), "image exceeds 3.75 MB maximum")
        return texts, pictures

    def require_files(self, documents, pictures):
        names, pdfs = each_of(documents, "name"), each_of(each_of(documents, "source"), "bytes")
        require(
            all(re.fullmatch(r"(?:[A-Za-z0-9()\[\]-]+\s?)+", name) for name in names),
            "The document file name can only contain alphanumeric characters, whitespace "
            "characters, hyphens, parentheses, and square brackets.",
        )
        require(len({*names}) == len(names), "Messages can't contain duplicate document names.")
        require(len(pdfs) <= 5, "You can't include more than 5 documents in a request.")
        require(
            all(len(each) <= 6_000_000 for each in pdfs), "The maximum document size is 4.5 MB."
        )
        require_pages(pdfs, "A maximum of 100 PDF pages may be provided.")
        require(len(pictures) <= 20, "too many images and documents")
        require(all(max(each.size) <= 8000 for each in pictures), "image exceeds 8000 pixels")

    def whole(self, said, body):
        text, calls = said.text, said.calls
        if forced := body.get("toolConfig", {}).get("toolChoice", {}).get("tool"):
            text, calls = "", calls or [("forced", forced["name"], json.loads(text))]
        content = [{"text": text}] if text else []
        content += [{"toolUse": {"toolUseId": i, "name": n, "input": a}} for i, n, a in calls]
        return {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": said.ending or ("tool_use" if calls else "end_turn"),
            "usage": {"inputTokens": 10, "outputTokens": 2, "totalTokens": 12},
            "metrics": {"latencyMs": 1},
        }

    def events(self, whole):
        yield "messageStart", {"role": "assistant"}
        for index, block in enumerate(whole["output"]["message"]["content"]):
            at = {"contentBlockIndex": index}
            if call := block.get("toolUse"):
                start = {"toolUse": {"toolUseId": call["toolUseId"], "name": call["name"]}}
                yield "contentBlockStart", {"start": start, **at}
            for each in halves(json.dumps(call["input"]) if call else block["text"]):
                delta = {"toolUse": {"input": each}} if call else {"text": each}
                yield "contentBlockDelta", {"delta": delta, **at}
            yield "contentBlockStop", at
        yield "messageStop", {"stopReason": whole["stopReason"]}
        yield "metadata", {"usage": whole["usage"], "metrics": whole["metrics"]}


class InvokeModel(Anthropic):
    """`ChatBedrock`, which sends Anthropic's own bodies through Bedrock."""

    path, model = "/invoke", f"bedrock:{CLAUDE_ON_BEDROCK}"

    def events(self, whole):
        for event in super().events(whole):
            yield "chunk", {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}


APIS = {
    each.__name__.lower(): each()
    for each in (OpenAI, Responses, Anthropic, Gemini, Ollama, Bedrock, InvokeModel)
}
ON_AWS = ("bedrock", "invokemodel")
AWS_ERRORS = {
    400: "ValidationException",
    403: "AccessDeniedException",
    408: "ModelTimeoutException",
    429: "ThrottlingException",
    500: "InternalServerException",
    503: "ServiceUnavailableException",
}
# `InvokeModel` gives its usage in headers.
AWS_USAGE = {"x-amzn-bedrock-input-token-count": "10", "x-amzn-bedrock-output-token-count": "2"}


@dataclass
class Request:
    body: dict
    messages: list
    is_streamed: bool


@dataclass
class Mock:
    url: str = ""
    requests: list = field(default_factory=list)
    refused: list = field(default_factory=list)
    numbers: count = field(default_factory=count)

    def play(self, script, alternating=False, one_picture=False, refusing=None):
        """Begins afresh. `script` may be a list of replies. `refusing` is a pattern of bodies."""
        replies = None if callable(script) else iter(script)
        self.script = script if callable(script) else lambda _: next(replies)
        self.alternating, self.one_picture, self.refusing = alternating, one_picture, refusing
        self.requests, self.refused = [], []

    def client(self, api, **options):
        options = {"model": APIS[api].model, **APIS[api].options, **options}
        if api in ON_AWS:
            return self.aws_client(**options)
        key = {} if api == "ollama" else {"api_key": "none", "max_retries": 0}
        return init_chat_model(base_url=self.url, **key | options)

    def aws_client(self, timeout=60, **options):
        """`ChatBedrock` ignores `base_url` in silence, and would turn to the real service."""
        from botocore.config import Config

        once = Config(retries={"total_max_attempts": 1}, read_timeout=timeout)
        with patch.dict(os.environ, NO_AWS_ACCOUNT):
            model = init_chat_model(
                endpoint_url=self.url, region_name="us-east-1", config=once, **options
            )
        assert {each.meta.endpoint_url for each in (model.client, model.bedrock_client)} == {
            self.url
        }
        return model

    @property
    def environment(self):
        """For a model that is given as "openai:m"."""
        return {"OPENAI_API_KEY": "none", "OPENAI_BASE_URL": self.url, "OPENAI_API_BASE": self.url}

    def respond(self, path, body):
        api = next(each for each in APIS.values() if each.path in path)
        is_ollama, is_streamed = isinstance(api, Ollama), body.get("stream") or "alt=sse" in path
        is_aws = isinstance(api, Bedrock | InvokeModel)
        is_streamed = is_streamed or path.endswith("-stream")
        try:
            is_known = not (self.refusing and re.search(self.refusing, json.dumps(body)))
            require(is_known, "This server does not support that field.")
            messages = api.read(body)
            self.require_template(messages, is_ollama)
            self.requests.append(Request(body, messages, bool(is_streamed)))
            whole = api.whole(self.said(self.script(messages)), body)
        except Refused as refusal:
            self.refused.append(refusal.message)
            if is_aws:
                kind = {"x-amzn-ErrorType": AWS_ERRORS.get(refusal.status, AWS_ERRORS[400])}
                return refusal.status, {"message": refusal.message}, kind
            error = {"code": refusal.status, "message": refusal.message}
            return refusal.status, {"error": refusal.message if is_ollama else error}
        if not is_streamed:
            return (200, whole, AWS_USAGE) if is_aws else (200, whole)
        if is_aws:
            stream = b"".join(aws_event(*event) for event in api.events(whole))
            return 200, stream, {"Content-Type": "application/vnd.amazon.eventstream"}
        lines = (f"{json.dumps(e)}\n" if is_ollama else sent(e) for e in api.events(whole))
        kind = "application/x-ndjson" if is_ollama else "text/event-stream"
        return 200, "".join(lines).encode(), {"Content-Type": kind}

    def require_template(self, messages, is_ollama):
        if self.one_picture and len(pictures_in(messages)) > 1:
            require(not is_ollama, "this model only supports one image", 500)
            raise Refused("At most 1 image(s) may be provided in one prompt.")
        # As in Mistral's template, calls and their results stand outside the alternation.
        spoken = [m for m in messages if m.type in ("human", "ai")]
        roles = [m.type for m in spoken if not getattr(m, "tool_calls", None)]
        require(
            not self.alternating or roles == [("human", "ai")[n % 2] for n in range(len(roles))],
            "Conversation roles must alternate user/assistant/user/assistant/...",
        )

    def said(self, reply):
        if isinstance(reply, Refused):
            raise reply
        if not isinstance(reply, AIMessage):
            reply = AIMessage(reply if isinstance(reply, str) else json.dumps(reply))
        number = next(self.numbers)
        calls = [
            (f"call{number}x{n}", c["name"], c["args"]) for n, c in enumerate(reply.tool_calls)
        ]
        return Said(number, reply.text, calls, reply.response_metadata.get("ending"))


def sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def aws_event(kind, payload):
    """A message of AWS's binary event stream: lengths, headers of type 7 (text), and checksums."""
    fields = {":message-type": "event", ":event-type": kind, ":content-type": "application/json"}
    headers = b"".join(
        struct.pack(f">B{len(k)}sBH{len(v)}s", len(k), k.encode(), 7, len(v), v.encode())
        for k, v in fields.items()
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", len(headers) + len(body) + 16, len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))


@contextmanager
def providers():
    mock = Mock()
    with (
        serving(mock.respond) as mock.url,
        patch.dict(os.environ, NO_AWS_ACCOUNT, AWS_ENDPOINT_URL=mock.url),
    ):
        yield mock
