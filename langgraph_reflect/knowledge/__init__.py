"""A user's own articles and pictures, searchable by picture and by text."""

from langgraph_reflect.knowledge.base import KnowledgeBase
from langgraph_reflect.knowledge.entries import Entry

__all__ = ["Entry", "KnowledgeBase"]
