"""A recipe file: what to train, and how hard."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from langgraph_reflect.core.errors import InputError, describe


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    model: str
    """A Hugging Face name, or a folder."""
    trainer: Literal["sft"] = "sft"
    max_visual_tokens: int | None = Field(None, ge=4)
    rank: int = Field(16, ge=1)
    alpha: float = Field(32, gt=0)
    fusion: bool = False
    learning_rate: float = Field(2e-4, gt=0)
    warmup: float = Field(0.05, ge=0, lt=1)
    """The share of the steps in which the learning rate rises. It then falls to zero."""
    epochs: float = Field(1, gt=0)
    max_steps: int | None = Field(None, ge=1)
    """In place of `epochs`."""
    batch_size: int = Field(1, ge=1)
    """For each process."""
    accumulate: int = Field(1, ge=1)
    gradient_checkpointing: bool = False
    save_steps: int = Field(100, ge=1)
    compare: int = Field(200, ge=0)
    """The most held-out rows on which tuned and untuned are compared."""
    seed: int = Field(0, ge=0, lt=2**32)


def read_recipe(path: Path, overrides: Mapping[str, Any]) -> Recipe:
    try:
        fields = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {describe(error)}") from None
    if not isinstance(fields, dict):
        raise InputError(f"{path}: expected lines such as 'model: NAME'")
    try:
        return Recipe.model_validate({**fields, **overrides})
    except ValidationError as error:
        first = error.errors()[0]
        known = f"unknown: choose from {', '.join(Recipe.model_fields)}"
        cause = known if first["type"] == "extra_forbidden" else first["msg"]
        raise InputError(f"{path}: {': '.join([*map(str, first['loc']), cause])}") from None
