"""A small model answers short questions that English grammar makes."""
