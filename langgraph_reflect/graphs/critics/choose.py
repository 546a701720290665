"""Which critic suits a model."""

from dataclasses import dataclass
from typing import Literal, get_args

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

_CAPABLE_PARAMETERS = 2.5e9


@dataclass(frozen=True)
class AutoCritic:
    """Capable, unless the model is local and small or its critique turns out not to be JSON."""

    capable: CapableCritic
    small: small.SmallCritic

    def critique(self, run: Run) -> Critique:
        if is_small(self.capable.chat) or (run.steps and run.step["critic"] == small.NAME):
            return self.small.critique(run)
        try:
            return self.capable.critique(run)
        except UnreadableReply:
            if run.steps:
                raise
            return self.small.critique(run)

    def revise(self, run: Run) -> None:
        (self.small if run.step["critic"] == small.NAME else self.capable).revise(run)


def is_small(chat: Chat) -> bool:
    return isinstance(chat.base, LocalVLM) and chat.base.num_parameters() < _CAPABLE_PARAMETERS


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
