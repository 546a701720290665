"""Which provider's client a chat model is, told without importing any of them."""

from typing import Literal

Client = Literal["anthropic", "bedrock", "gemini", "ollama", "openai"]

_PACKAGES: dict[str, Client] = {
    "langchain_anthropic": "anthropic",
    "langchain_aws": "bedrock",
    "langchain_google_genai": "gemini",
    "langchain_ollama": "ollama",
    "langchain_openai": "openai",
}


def client_of(model: object) -> Client | None:
    """Of a bare model. A subclass counts as the client that it is built on."""
    packages = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    return next((_PACKAGES[package] for package in packages if package in _PACKAGES), None)
