"""LangChain's own conformance tests, on the real small backbone."""

from types import SimpleNamespace

import pytest
from langchain_tests.integration_tests import ChatModelIntegrationTests, chat_models
from langchain_tests.unit_tests import ChatModelUnitTests

from langgraph_reflect import LocalVLM
from langgraph_reflect.models.presets import PRESETS


class Described:
    chat_model_class = LocalVLM
    supports_image_inputs = True
    supports_model_override = False

    @property
    def chat_model_params(self):
        return {"model": PRESETS["small"].backbone}

    @property
    def standard_chat_model_params(self):
        return {"temperature": 0, "max_tokens": 8, "stop": []}


class TestUnit(Described, ChatModelUnitTests):
    pass


@pytest.mark.weights
class TestIntegration(Described, ChatModelIntegrationTests):
    # Its chat template has no tools.
    has_tool_calling = has_tool_choice = has_structured_output = False

    @pytest.fixture(autouse=True)
    def local_picture(self, monkeypatch, photos):
        """The suite would download its picture."""
        response = SimpleNamespace(content=(photos / "chelsea.png").read_bytes())
        monkeypatch.setattr(chat_models, "httpx", SimpleNamespace(get=lambda *_, **__: response))
