"""What an adapter's folder says about itself."""

import json
from pathlib import Path

from langgraph_reflect.core.errors import InputError

MANIFEST = "langgraph_reflect.json"
MANIFEST_VERSION = 1


def adapter_formats(adapter: str) -> list[str]:
    """The methods whose own turn format the adapter was trained on. Empty for a plain LoRA."""
    path = Path(adapter) / MANIFEST
    if not path.exists():
        return []
    try:
        manifest = json.loads(path.read_bytes())
        version, formats = int(manifest["version"]), manifest["formats"]
        if not isinstance(formats, list):
            raise TypeError
    except (ValueError, KeyError, TypeError):
        raise InputError(f'{path}: expected {{"version": 1, "formats": ["mirror"]}}') from None
    if version > MANIFEST_VERSION:
        raise InputError(f"{path}: version {version} needs a newer langgraph-reflect")
    return formats
