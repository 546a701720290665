"""Chat models, grounders and segmenters. Importing these loads no torch."""

from langgraph_reflect.images.grounding import Grounding
from langgraph_reflect.models.embedders import (
    DinoEmbedder,
    Embedder,
    OpenClipEmbedder,
    SiglipEmbedder,
)
from langgraph_reflect.models.grounders.detectors import (
    ClosedVocabularyDetector,
    OpenVocabularyDetector,
)
from langgraph_reflect.models.grounders.pointing import PointingGrounder
from langgraph_reflect.models.grounders.protocol import Grounder
from langgraph_reflect.models.grounders.tiles import TileGrounder
from langgraph_reflect.models.local.chat import LocalVLM
from langgraph_reflect.models.segmenters import Sam2Segmenter, Segmenter
from langgraph_reflect.models.text import CrossEncoder, Reranker, SentenceEmbedder

__all__ = [
    "ClosedVocabularyDetector",
    "CrossEncoder",
    "DinoEmbedder",
    "Embedder",
    "Grounder",
    "Grounding",
    "LocalVLM",
    "OpenClipEmbedder",
    "OpenVocabularyDetector",
    "PointingGrounder",
    "Reranker",
    "Sam2Segmenter",
    "Segmenter",
    "SentenceEmbedder",
    "SiglipEmbedder",
    "TileGrounder",
]
