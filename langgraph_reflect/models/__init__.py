"""Chat models, grounders and segmenters. Importing these loads no torch."""

from langgraph_reflect.core.grounding import Grounding
from langgraph_reflect.models.grounders.detectors import (
    ClosedVocabularyDetector,
    OpenVocabularyDetector,
)
from langgraph_reflect.models.grounders.pointing import PointingGrounder
from langgraph_reflect.models.grounders.protocol import Grounder
from langgraph_reflect.models.grounders.tiles import TileGrounder
from langgraph_reflect.models.local.chat import LocalVLM
from langgraph_reflect.models.presets import get_preset
from langgraph_reflect.models.segmenters import Sam2Segmenter, Segmenter

__all__ = [
    "ClosedVocabularyDetector",
    "Grounder",
    "Grounding",
    "LocalVLM",
    "OpenVocabularyDetector",
    "PointingGrounder",
    "Sam2Segmenter",
    "Segmenter",
    "TileGrounder",
    "get_preset",
]
