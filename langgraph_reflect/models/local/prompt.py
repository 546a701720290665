"""From turns to the text of a local model's own chat template."""

import re
from collections.abc import Sequence
from typing import Any

from langgraph_reflect.images.turns import Turn

_PLACEHOLDER = "REPLY"


class Template:
    def __init__(self, processor: Any) -> None:
        self._processor = processor
        tokenizer = processor.tokenizer
        self.special_tokens: dict[int, str] = {
            n: token.content for n, token in tokenizer.added_tokens_decoder.items() if token.special
        }
        self.image_token: str = getattr(processor, "image_token", "")
        control = {*self.special_tokens.values(), *tokenizer.all_special_tokens, self.image_token}
        longest_first = sorted(
            (token for token in control if len(token) > 1), key=len, reverse=True
        )
        self._control = re.compile("|".join(map(re.escape, longest_first)))
        question = Turn("user", ["?"])
        opening = self.render([question])
        begun = self.render([question, Turn("assistant", [_PLACEHOLDER])])
        self.reply_lead = begun.removeprefix(opening).removesuffix(_PLACEHOLDER)
        """What the template puts before a reply's first word: a space, or nothing."""
        closed = self.render([question, Turn("assistant", [_PLACEHOLDER]), question])
        after = closed.partition(_PLACEHOLDER)[2]
        self.reply_end = after[: end.end()] if (end := self._control.search(after)) else ""
        """What it puts after a reply, up to its end-of-turn token."""

    def render(self, turns: Sequence[Turn]) -> str:
        """A last turn that is the assistant's is a prefill, and is left open."""
        messages = [{"role": turn.role, "content": self.content(turn)} for turn in turns]
        prefilled = turns[-1].role == "assistant"
        return self.apply(
            messages, add_generation_prompt=not prefilled, continue_final_message=prefilled
        )

    def apply(self, messages: list[dict[str, Any]], **options: Any) -> str:
        """It tokenizes nothing, so any thread may call it."""
        text: str = self._processor.apply_chat_template(messages, tokenize=False, **options)
        return text

    def neutralize(self, text: str) -> str:
        """Break up control tokens, so that a literal `<image>` or end of turn stays text."""
        while self._control.search(text):
            text = self._control.sub(lambda match: f"{match[0][0]} {match[0][1:]}", text)
        return text

    def content(self, turn: Turn) -> list[dict[str, str]]:
        content: list[dict[str, str]] = []
        parts = list(turn.parts or [""])
        # Chat interfaces put an upload after the text. Small models then ignore the question.
        if turn.pictures and parts[-len(turn.pictures) :] == turn.pictures:
            parts.sort(key=lambda part: isinstance(part, str))
        for part in parts:
            if not isinstance(part, str):
                content.append({"type": "image"})
            elif content and "text" in content[-1]:  # a control token could span the two
                content[-1]["text"] = self.neutralize(f"{content[-1]['text']}\n{part}")
            else:
                content.append({"type": "text", "text": self.neutralize(part)})
        return content
