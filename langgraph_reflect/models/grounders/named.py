"""Choosing the wrapper for a grounder that is given by name."""

from collections.abc import Sequence

from langchain_core.runnables import Runnable

from langgraph_reflect.cache import shared
from langgraph_reflect.errors import InputError, describe
from langgraph_reflect.models.grounders.detectors import (
    ClosedVocabularyDetector,
    OpenVocabularyDetector,
)
from langgraph_reflect.models.grounders.pointing import PointingGrounder
from langgraph_reflect.models.grounders.protocol import FirstAble, Grounder
from langgraph_reflect.models.loading import require_local
from langgraph_reflect.models.named import ChatModel, names_a_provider
from langgraph_reflect.prompts import Prompts

GrounderLike = Grounder | ChatModel | str | Sequence[Grounder | ChatModel | str]


def as_grounder(candidate: GrounderLike, prompts: Prompts) -> Grounder:
    if isinstance(candidate, Grounder):
        return candidate
    if isinstance(candidate, Runnable) or (
        isinstance(candidate, str) and names_a_provider(candidate)
    ):
        return PointingGrounder(candidate, prompts=prompts)
    if isinstance(candidate, str):
        return _detector(candidate)
    if isinstance(candidate, Sequence) and candidate:
        return FirstAble(*(as_grounder(each, prompts) for each in candidate))
    raise TypeError("a grounder is a detector's name, a chat model that points, or has ground()")


@shared  # a graph may be built for each request, and must not load the weights each time
def _detector(name: str) -> Grounder:
    require_local()
    from transformers import AutoConfig
    from transformers.models.auto import modeling_auto

    try:
        kind = AutoConfig.from_pretrained(name, trust_remote_code=False).model_type
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the grounder {name}: {describe(error)}") from error
    if kind in modeling_auto.MODEL_FOR_ZERO_SHOT_OBJECT_DETECTION_MAPPING_NAMES:
        return OpenVocabularyDetector(name)
    if kind in modeling_auto.MODEL_FOR_OBJECT_DETECTION_MAPPING_NAMES:
        return ClosedVocabularyDetector(name)
    raise InputError(f"the grounder {name} is a {kind} model, not an object detector")
