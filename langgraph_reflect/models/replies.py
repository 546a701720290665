"""Reading what chat models send back."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage

_ENDINGS = "finish_reason", "stop_reason", "stopReason", "done_reason", "status"
_CUT_OFF = frozenset(
    "length max_tokens incomplete model_context_window_exceeded content_filter content_filtered "
    "guardrail_intervened refusal pause_turn schema_enforcement_failed "
    "malformed_model_output malformed_tool_use "
    # Gemini's
    "safety recitation language other blocklist prohibited_content spii escalation continuation "
    "model_armor malformed_response malformed_function_call unexpected_tool_call "
    "too_many_tool_calls pup_limited_disabled".split()
)


def cut_off_in(error: Exception) -> AIMessage | None:
    """Under a schema, OpenAI's client raises for a reply that was cut off, and attaches it."""
    completion: Any = getattr(error, "completion", None)
    if not getattr(completion, "choices", None):
        return None
    choice, usage = completion.choices[0], completion.usage
    read, written = (usage.prompt_tokens, usage.completion_tokens) if usage else (0, 0)
    return AIMessage(
        choice.message.content or "",
        response_metadata={"finish_reason": choice.finish_reason},
        usage_metadata={
            "input_tokens": read,
            "output_tokens": written,
            "total_tokens": read + written,
        },
    )


def without_thought(text: str) -> str:
    """Some servers leave a model's thinking in its text, and its opening tag in the prompt."""
    thought, closed, rest = text.partition("</think>")
    is_opened = thought.lstrip().startswith("<think>")
    return rest.lstrip() if is_opened or (closed and "<think>" not in thought) else text


@dataclass(frozen=True)
class Reply:
    text: str
    probability: float | None = None
    """The geometric mean of the tokens' probabilities, where the model gave them."""
    yes: float | None = None
    """P(yes) / (P(yes) + P(no)) at the first token, where the two are what it chose between."""
    truncated: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    image_encodes: int = 0

    @classmethod
    def read(cls, message: BaseMessage, pictures: int, with_thought: bool = False) -> "Reply":
        """A model that does not count its encodes is charged one for each of the `pictures`."""
        metadata = message.response_metadata
        usage = getattr(message, "usage_metadata", None) or {}
        text = str(message.text if with_thought else without_thought(message.text)).strip()
        tokens = _of_the_reply(_tokens(metadata.get("logprobs")), text)
        mean = sum(token["logprob"] for token in tokens) / len(tokens) if tokens else None
        return cls(
            text=text,
            probability=None if mean is None else math.exp(min(mean, 0)),
            yes=_yes(tokens),
            truncated=any(str(metadata.get(key)).lower() in _CUT_OFF for key in _ENDINGS),
            input_tokens=usage.get("input_tokens", 0),
            output_tokens=usage.get("output_tokens", 0),
            image_encodes=metadata.get("image_encodes", pictures),
        )


def _tokens(logprobs: Any) -> list[dict[str, Any]]:
    """OpenAI wraps a list of dicts in `content`; Ollama gives a bare list of objects."""
    entries = logprobs.get("content") if isinstance(logprobs, Mapping) else logprobs
    tokens = [dict(entry if isinstance(entry, Mapping) else vars(entry)) for entry in entries or []]
    return [token for token in tokens if isinstance(token.get("logprob"), int | float)]


def _of_the_reply(tokens: list[dict[str, Any]], text: str) -> list[dict[str, Any]]:
    """Without those of a thought, which a server may list even when it keeps the thought apart."""
    pieces = [str(token.get("token")) for token in tokens]
    joined = "".join(pieces)
    thought = 0 if "</think>" in text else len("".join(joined.rpartition("</think>")[:2]))
    start, ends = max(joined.rfind(text), thought), accumulate(map(len, pieces))
    return [token for token, end in zip(tokens, ends, strict=True) if end > start]


def _yes(tokens: list[dict[str, Any]]) -> float | None:
    first = next((token for token in tokens if str(token.get("token")).strip(" *\n")), {})
    top = _tokens(first.get("top_logprobs"))
    mass = {"yes": 0.0, "no": 0.0}
    for token in top:
        if (word := str(token.get("token")).strip().lower()) in mass:
            mass[word] += math.exp(min(token["logprob"], 0))
    if len(top) < 2 or sum(mass.values()) < 0.25:
        return None
    # A word that is not listed is at most as likely as the last one that is.
    floor = math.exp(min(min(token["logprob"] for token in top), 0))
    yes, no = mass["yes"] or floor, mass["no"] or floor
    return yes / (yes + no)
