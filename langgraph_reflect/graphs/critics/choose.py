"""Which critic suits a model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeVar, get_args

from langgraph_reflect.core.errors import UnreadableReply, check_choice
from langgraph_reflect.core.prompts import Prompts
from langgraph_reflect.graphs.critics import small
from langgraph_reflect.graphs.critics.capable import CapableCritic
from langgraph_reflect.graphs.critics.protocol import Critic, Critique
from langgraph_reflect.graphs.critics.tuned import TunedCritic
from langgraph_reflect.graphs.run import Run
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.local.chat import LocalVLM

CriticName = Literal["auto", "capable", "small", "tuned"]
CRITICS: tuple[CriticName, ...] = get_args(CriticName)

T = TypeVar("T")

_CAPABLE_PARAMETERS = 2.5e9


@dataclass(frozen=True)
class AutoCritic:
    """Capable, unless the model is local and small or its critique turns out not to be JSON."""

    capable: CapableCritic
    small: small.SmallCritic

    def critique(self, run: Run) -> Critique:
        # One run keeps to one critic.
        chosen = run.step["critic"] if run.steps else "auto"
        ways = (partial(each.critique, run) for each in (self.capable, self.small))
        return capable_or_small(chosen, self.capable.chat, *ways)

    def revise(self, run: Run) -> None:
        (self.small if run.step["critic"] == small.NAME else self.capable).revise(run)


def is_small(chat: Chat) -> bool:
    return isinstance(chat.base, LocalVLM) and chat.base.num_parameters() < _CAPABLE_PARAMETERS


def capable_or_small(
    critic: str, chat: Chat, capable: Callable[[], T], small: Callable[[], T]
) -> T:
    """Under `auto`, a model whose reply cannot be read is taken for small."""
    if critic == "capable" or (critic == "auto" and not is_small(chat)):
        try:
            return capable()
        except UnreadableReply:
            if critic == "capable":
                raise
    return small()


def speaker_for(method: str, critic: CriticName, chat: Chat) -> Chat:
    """The model with its adapter, if the critic speaks in the format that that has learnt."""
    check_choice("critic", critic, CRITICS)
    return chat if critic == "tuned" else chat.speaking(method if critic == "auto" else None)


def choose_critic(name: CriticName, chat: Chat, prompts: Prompts) -> Critic:
    """`chat` is from `speaker_for`."""
    if name == "tuned" or "mirror" in chat.formats:
        return TunedCritic(chat, prompts)
    auto = AutoCritic(CapableCritic(chat, prompts), small.SmallCritic(chat, prompts))
    return auto.capable if name == "capable" else auto.small if name == "small" else auto
