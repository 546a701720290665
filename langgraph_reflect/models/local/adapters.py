"""What an adapter's folder says about itself."""

import json
from pathlib import Path

from pydantic import BaseModel

from langgraph_reflect.errors import InputError, check_version
from langgraph_reflect.files import write_whole

MANIFEST = "langgraph_reflect.json"
MANIFEST_VERSION = 1


class Manifest(BaseModel):
    version: int
    formats: list[str]
    """The methods whose own turn format it was trained on."""
    base_model: str | None = None
    max_visual_tokens: int | None = None
    tokens: list[str] = []
    """Added to the base model's vocabulary, in this order."""
    fusion: bool = False
    """Whether the folder holds CIMR's fusion module."""

    def save(self, folder: Path) -> None:
        write_whole(folder / MANIFEST, self.model_dump_json(indent=2).encode() + b"\n")


def read_manifest(adapter: str) -> Manifest:
    """A plain LoRA has none, and gets an empty one."""
    path = Path(adapter) / MANIFEST
    if not path.exists():
        return Manifest(version=MANIFEST_VERSION, formats=[])
    try:
        fields = json.loads(path.read_bytes())
        check_version(path, fields["version"], MANIFEST_VERSION)
        return Manifest.model_validate(fields)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError):
        raise InputError(f'{path}: expected {{"version": 1, "formats": ["mirror"]}}') from None
