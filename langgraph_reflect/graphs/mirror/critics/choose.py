"""Which critic suits a model."""

from dataclasses import dataclass
from functools import partial

from langgraph_reflect.graphs.ability import CriticName, capable_or_small
from langgraph_reflect.graphs.mirror.critics import small
from langgraph_reflect.graphs.mirror.critics.capable import CapableCritic
from langgraph_reflect.graphs.mirror.critics.protocol import Critic, Critique
from langgraph_reflect.graphs.mirror.critics.tuned import TunedCritic
from langgraph_reflect.graphs.mirror.inquiry import Inquiry
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.prompts import Prompts


@dataclass(frozen=True)
class AutoCritic:
    """Capable, unless the model is local and small or its critique turns out not to be JSON."""

    capable: CapableCritic
    small: small.SmallCritic

    def critique(self, inquiry: Inquiry) -> Critique:
        # One run keeps to one critic.
        chosen = inquiry.step["critic"] if inquiry.steps else "auto"
        ways = (partial(each.critique, inquiry) for each in (self.capable, self.small))
        return capable_or_small(chosen, self.capable.chat, *ways)

    def revise(self, inquiry: Inquiry) -> None:
        (self.small if inquiry.step["critic"] == small.NAME else self.capable).revise(inquiry)


def choose_critic(name: CriticName, chat: Chat, prompts: Prompts) -> Critic:
    """`chat` is from `speaker_for`."""
    if name == "tuned" or "mirror" in chat.formats:
        return TunedCritic(chat, prompts)
    auto = AutoCritic(CapableCritic(chat, prompts), small.SmallCritic(chat, prompts))
    return auto.capable if name == "capable" else auto.small if name == "small" else auto
