"""SAM 2: from a box or a point to an outline."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from PIL import Image

from langgraph_reflect.cache import ByteCache, shared
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.regions import Box, Size, rescale
from langgraph_reflect.models.loading import Pretrained
from langgraph_reflect.workers.threads import QueueLock

_FRAME: Size = (1024, 1024)  # SAM 2 stretches every picture to this


@runtime_checkable
class Segmenter(Protocol):
    """Finds the outline of what lies in a box."""

    def segment(self, picture: Picture, boxes: Sequence[Box]) -> list[Image.Image]:
        """For each box or point, a mode "L" mask of the whole picture, at any resolution."""


class Sam2Segmenter:
    """SAM 2 through transformers. It embeds a picture once, however often it is prompted."""

    def __init__(
        self, model: str = "facebook/sam2.1-hiera-tiny", *, device: str | None = None
    ) -> None:
        self.name = str(model)
        self._weights = Pretrained("Sam2Model", "Sam2Processor", model, device)
        self._embeddings = ByteCache[Any](128 * 2**20, lambda maps: sum(m.nbytes for m in maps))
        self._lock = QueueLock()

    def segment(self, picture: Picture, boxes: Sequence[Box]) -> list[Image.Image]:
        """A mask for each box or point."""
        import torch

        model, processor = self._weights.get()

        def embed() -> Any:
            inputs = processor(images=picture.pixels.resize(_FRAME), return_tensors="pt")
            return model.get_image_embeddings(inputs["pixel_values"].to(model.device))

        masks = []
        with self._lock, torch.no_grad():
            for box in boxes:
                at = list(rescale(box, picture.size, _FRAME))
                # Prompts nest as picture, object, then point. The wrong depth merges objects.
                prompt: dict[str, Any] = {"input_boxes": [[at]]}
                if box.is_point:
                    prompt = {"input_points": [[[at[:2]]]], "input_labels": [[[1]]]}
                inputs = processor(original_sizes=[list(_FRAME)], return_tensors="pt", **prompt)
                output = model(
                    image_embeddings=self._embeddings.get(picture.hash, embed),
                    multimask_output=box.is_point,
                    **{key: inputs[key].to(model.device) for key in prompt},
                )
                logits = output.pred_masks[0, 0, output.iou_scores[0, 0].argmax()]
                smooth = torch.nn.functional.interpolate(
                    logits[None, None], _FRAME, mode="bilinear"
                )
                masks.append(Image.fromarray((smooth[0, 0] > 0).cpu().numpy()).convert("L"))
        return masks


class Sam2PredictorSegmenter:
    """Meta's `SAM2ImagePredictor`, which holds one picture at a time."""

    def __init__(self, predictor: Any) -> None:
        self._predictor = predictor
        self._lock = QueueLock()

    def segment(self, picture: Picture, boxes: Sequence[Box]) -> list[Image.Image]:
        import numpy as np

        masks = []
        with self._lock:
            # Set every time: the user's own code may have used the predictor since.
            self._predictor.set_image(np.array(picture.pixels.resize(_FRAME)))
            for box in boxes:
                at = np.array(rescale(box, picture.size, _FRAME), dtype=np.float32)
                prompt: dict[str, Any] = {"box": at}
                if box.is_point:
                    prompt = {"point_coords": at[None, :2], "point_labels": np.array([1])}
                found, scores, _ = self._predictor.predict(multimask_output=box.is_point, **prompt)
                masks.append(Image.fromarray(found[scores.argmax()] > 0).convert("L"))
        return masks


shared_sam2 = shared(Sam2Segmenter)
"""One copy of the weights, however many graphs are built."""


def as_segmenter(candidate: Any) -> Segmenter:
    if isinstance(candidate, Segmenter):
        return candidate
    if isinstance(candidate, str):
        return shared_sam2(candidate)
    if hasattr(candidate, "set_image") and hasattr(candidate, "predict"):
        return Sam2PredictorSegmenter(candidate)
    raise TypeError("a segmenter is a SAM 2 model's name, a sam2 predictor, or has segment()")
