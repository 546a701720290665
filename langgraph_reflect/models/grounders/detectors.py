"""Object detectors from transformers, as grounders."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any, NamedTuple

from PIL import Image

from langgraph_reflect.cache import ByteCache
from langgraph_reflect.english.phrases import bare
from langgraph_reflect.images.grounding import Grounding
from langgraph_reflect.images.picture import Picture, shrink
from langgraph_reflect.images.regions import Box, distinct
from langgraph_reflect.models.grounders.folding import fold_batch_norms
from langgraph_reflect.models.grounders.protocol import MAX_REGIONS
from langgraph_reflect.models.grounders.vocabulary import Vocabulary
from langgraph_reflect.models.loading import Pretrained
from langgraph_reflect.workers.threads import QueueLock

_SIDE = 1600  # more than any of these detectors looks at
_NEAR_MISS = 1 / 60  # of the threshold: many of the things that DETR misses score above that


class Thresholds(NamedTuple):
    found: float
    counted: float
    """Higher, since one good box proves presence but every stray one spoils a count."""


class ClosedVocabularyDetector:
    """DETR, or another detector with fixed classes. It runs once for each picture."""

    def __init__(
        self,
        model: str = "facebook/detr-resnet-50",
        *,
        threshold: float = 0.3,
        count_threshold: float = 0.8,
        device: str | None = None,
    ) -> None:
        self.name = str(model)
        self._thresholds = Thresholds(threshold, count_threshold)
        self._weights = Pretrained(
            "AutoModelForObjectDetection", "AutoImageProcessor", model, device, fold_batch_norms
        )
        self._outputs = ByteCache[Any](32 * 2**20, lambda out: out[0].nbytes + out[1].nbytes)
        self._lock = QueueLock()

    def ground(self, picture: Picture, phrase: str) -> Grounding:
        """It is `unsupported` for a phrase that names none of its classes."""
        match = Vocabulary(self._weights.get()[0].config.id2label).match(phrase)
        if match is None:
            return Grounding("unsupported", self.name)
        with self._lock:
            scores, boxes = self._outputs.get(picture.hash, lambda: self._detect(picture))
        scored = zip(boxes.tolist(), scores[:, match.class_id].tolist(), strict=True)
        return _grounding(picture, self.name, match.label, match.exact, scored, self._thresholds)

    def _detect(self, picture: Picture) -> tuple[Any, Any]:
        """Scores as queries by classes, and boxes as queries by xyxy in the picture's pixels."""
        import torch
        from transformers.image_transforms import center_to_corners_format

        from langgraph_reflect.models.products import faster_products

        model, processor = self._weights.get()
        image, frame = _prepared(picture)
        inputs = processor(images=image, return_tensors="pt").to(model.device)
        with torch.no_grad(), faster_products(model.device):
            output = model(**inputs)
        logits = output.logits[0].cpu()
        has_no_object_class = logits.shape[-1] > model.config.num_labels
        scores = logits.softmax(-1) if has_no_object_class else logits.sigmoid()
        return scores, center_to_corners_format(output.pred_boxes[0].cpu()) * torch.tensor(
            frame * 2
        )


class OpenVocabularyDetector:
    """OWLv2 or Grounding DINO. The default thresholds depend on which."""

    def __init__(
        self,
        model: str = "google/owlv2-base-patch16-ensemble",
        *,
        threshold: float | None = None,
        count_threshold: float | None = None,
        device: str | None = None,
    ) -> None:
        self.name = str(model)
        self._thresholds = threshold, count_threshold
        self._weights = Pretrained(
            "AutoModelForZeroShotObjectDetection", "AutoProcessor", model, device
        )
        self._found = ByteCache[Grounding](8 * 2**20, lambda found: 4 * len(repr(found)))
        self._lock = QueueLock()

    def ground(self, picture: Picture, phrase: str) -> Grounding:
        """One pass for each picture and phrase."""
        label = bare(phrase)
        with self._lock:
            return deepcopy(
                self._found.get((picture.hash, label), lambda: self._detect(picture, label))
            )

    def _detect(self, picture: Picture, label: str) -> Grounding:
        import torch

        model, processor = self._weights.get()
        is_dino = "dino" in model.config.model_type
        # To Grounding DINO a full stop ends a phrase.
        query = f"{label.replace('.', ' ')}." if is_dino else label
        most = (
            model.config.max_text_len
            if is_dino
            else model.config.text_config.max_position_embeddings
        )
        image, (width, height) = _prepared(picture)
        with torch.no_grad():
            if not label or len(processor.tokenizer(query)["input_ids"]) > most:
                return Grounding("unsupported", self.name)
            inputs = processor(images=image, text=[query], return_tensors="pt").to(model.device)
            [found] = processor.post_process_grounded_object_detection(
                model(**inputs), threshold=0, target_sizes=[(height, width)]
            )
        scored = zip(found["boxes"].tolist(), found["scores"].tolist(), strict=True)
        defaults = (0.35, 0.45) if is_dino else (0.15, 0.3)
        chosen = zip(self._thresholds, defaults, strict=True)
        thresholds = Thresholds(*(default if given is None else given for given, default in chosen))
        # Both match words loosely, so "red car" finds blue ones too.
        return _grounding(picture, self.name, label, " " not in label, scored, thresholds)


def _prepared(picture: Picture) -> tuple[Image.Image, tuple[float, float]]:
    """The detector's input, and the size of its frame in the picture's own pixels."""
    small = shrink(picture.pixels, _SIDE)
    least = max(max(small.size) // 16, 8)  # a thin picture would vanish in the backbone's strides
    image = Image.new("RGB", (max(small.width, least), max(small.height, least)), "white")
    image.paste(small)
    width, height = picture.size
    return image, (width * image.width / small.width, height * image.height / small.height)


def _grounding(
    picture: Picture,
    source: str,
    label: str,
    exact: bool,
    scored: Iterable[tuple[list[float], float]],
    thresholds: Thresholds,
) -> Grounding:
    boxes = [(Box.within(xyxy, picture.size), score) for xyxy, score in scored]
    boxes = [(box, score) for box, score in boxes if box.area]
    kept = distinct(pair for pair in boxes if pair[1] >= thresholds.found)
    best, top = max(boxes, key=lambda pair: pair[1], default=(picture.bounds, 0))
    is_near = not kept and top >= _NEAR_MISS * thresholds.found
    return Grounding(
        status="found" if kept else "absent",
        source=source,
        regions=[picture.region(label, box, score) for box, score in kept[:MAX_REGIONS]],
        exact=exact,
        score=top,
        near_miss=picture.region(label, best, top) if is_near else None,
        count=sum(score >= thresholds.counted for _, score in kept),
    )
