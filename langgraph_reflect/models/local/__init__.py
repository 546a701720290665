"""A LangChain chat model over transformers. Only `chat` may be imported without torch."""
