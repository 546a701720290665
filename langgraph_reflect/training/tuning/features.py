"""Picture features on disk, since the vision tower is frozen and a data set outgrows memory."""

import io
import sys
from pathlib import Path
from typing import Any

import torch

from langgraph_reflect.files import make_folder, write_whole
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.models.local.vision import Features, Vision


class StoredVision(Vision):
    """Each picture is encoded once, over all epochs, processes and resumed runs."""

    def __init__(self, model: Any, processor: Any, cache_bytes: int, folder: Path) -> None:
        super().__init__(model, processor, cache_bytes)
        self._folder = folder

    def _encode(self, picture: Picture, cap: int | None) -> Features:
        path = self._folder / f"{picture.hash}.pt"
        if path.exists():
            name, fields = torch.load(path, self._model.device, weights_only=True)
            output_class = getattr(sys.modules[type(self._model).__module__], name)
            return Features(output_class(**fields), 0)
        with torch.no_grad():
            features = super()._encode(picture, cap)
        file = io.BytesIO()
        torch.save((type(features.output).__name__, dict(features.output)), file)
        make_folder(self._folder)
        write_whole(path, file.getvalue())
        return features
