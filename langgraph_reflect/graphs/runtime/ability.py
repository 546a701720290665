"""Whether a model is spoken to as a capable one, a small one or a fine-tuned one."""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal, TypeVar, get_args

from langgraph_reflect.errors import UnreadableReply, check_choice
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.local.chat import LocalVLM

CriticName = Literal["auto", "capable", "small", "tuned"]
CRITICS: tuple[CriticName, ...] = get_args(CriticName)

T = TypeVar("T")

_CAPABLE_PARAMETERS = 2.5e9


def is_small(chat: Chat) -> bool:
    return isinstance(chat.base, LocalVLM) and chat.base.num_parameters() < _CAPABLE_PARAMETERS


def with_critic(critic: str, chat: Chat, attempt: Callable[[str], T]) -> T:
    """Make an attempt as that critic. `auto` is `capable`, unless the model proves to be small."""
    if critic != "auto":
        return attempt(critic)
    if not is_small(chat):
        with suppress(UnreadableReply):
            return attempt("capable")
    return attempt("small")


def speaker_for(method: str, critic: CriticName, chat: Chat) -> Chat:
    """The model with its adapter, if the critic speaks in the format that that has learnt."""
    check_choice("critic", critic, CRITICS)
    return chat if critic == "tuned" else chat.speaking(method if critic == "auto" else None)
