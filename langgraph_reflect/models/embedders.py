"""Models that place pictures, and perhaps titles, in one space, to compare them."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from PIL import Image, ImageOps

from langgraph_reflect.cache import shared
from langgraph_reflect.errors import InputError, describe, require_extra
from langgraph_reflect.images.picture import shrink
from langgraph_reflect.models.loading import Lazy, Pretrained, pick_device
from langgraph_reflect.workers.threads import QueueLock

Vectors = Sequence[Sequence[float]]

OPEN_CLIP = "open_clip:"
SIGLIP = "google/siglip-base-patch16-224"
_SIDE = 672
_LONGEST_RATIO = 4


@runtime_checkable
class Embedder(Protocol):
    """Turns pictures into vectors, by which a knowledge base finds entries."""

    name: str
    """A knowledge base records it, and refuses any other."""
    min_score: float
    """Under this score a picture does not show the entry."""

    def embed_pictures(self, images: Sequence[Image.Image]) -> Vectors:
        """A vector for each. They are compared by their cosine."""

    def embed_titles(self, titles: Sequence[str]) -> Vectors | None:
        """None from a model that reads no text."""


class DinoEmbedder:
    """DINOv2, or another transformers vision model with a pooled output."""

    def __init__(
        self,
        model: str = "facebook/dinov2-small",
        *,
        min_score: float = 0.24,
        device: str | None = None,
    ) -> None:
        self.name, self.min_score = str(model), min_score
        self._weights = Pretrained("AutoModel", "AutoImageProcessor", model, device)

    def embed_pictures(self, images: Sequence[Image.Image]) -> Vectors:
        """A vector for each."""
        import torch

        model, processor = self._weights.get()
        with torch.no_grad():
            inputs = processor(list(map(reduced, images)), return_tensors="pt").to(model.device)
            vectors: Vectors = model(**inputs).pooler_output.flatten(1).tolist()
        return vectors

    def embed_titles(self, titles: Sequence[str]) -> None:
        """None, since it reads no text."""
        return None  # noqa: RET501


class SiglipEmbedder:
    """SigLIP, or another transformers model that embeds both pictures and text."""

    def __init__(
        self, model: str = SIGLIP, *, min_score: float = 0, device: str | None = None
    ) -> None:
        self.name, self.min_score = str(model), min_score
        self._weights = Pretrained("AutoModel", "AutoProcessor", model, device)
        self._lock = QueueLock()

    def embed_pictures(self, images: Sequence[Image.Image]) -> Vectors:
        """A vector for each."""
        return self._embed("get_image_features", images=list(map(reduced, images)))

    def embed_titles(self, titles: Sequence[str]) -> Vectors:
        # SigLIP reads a text off its last token, and has only ever seen that be padding.
        """A vector for each, in the pictures' space."""
        options = {"padding": "max_length", "truncation": True}
        return self._embed("get_text_features", text=list(titles), **options)

    def _embed(self, method: str, **given: Any) -> Vectors:
        import torch

        model, processor = self._weights.get()
        with self._lock:
            inputs = processor(**given, return_tensors="pt").to(model.device)
        with torch.no_grad():
            vectors: Vectors = getattr(model, method)(**inputs).pooler_output.tolist()
        return vectors


class OpenClipEmbedder:
    """`pretrained` is one of open_clip's tags for the architecture, or a checkpoint file."""

    def __init__(
        self, architecture: str, pretrained: str, *, min_score: float = 0, device: str | None = None
    ) -> None:
        require_extra("knowledge", "open_clip")
        self.name, self.min_score = f"{OPEN_CLIP}{architecture}:{pretrained}", min_score
        if not pretrained:  # open_clip would go on with random weights
            raise InputError(f"{self.name} names no weights: write {OPEN_CLIP}ARCHITECTURE:WEIGHTS")
        self._lock = QueueLock()

        def build() -> tuple[Any, Any, Any, Any]:
            import open_clip

            place = pick_device(device)
            try:
                model, transform = open_clip.create_model_from_pretrained(
                    architecture, str(pretrained), device=place
                )
            except (OSError, RuntimeError, ValueError) as error:
                raise InputError(f"cannot load the model {self.name}: {describe(error)}") from error
            return model.eval(), transform, open_clip.get_tokenizer(architecture), place

        self._parts = Lazy(build)

    def embed_pictures(self, images: Sequence[Image.Image]) -> Vectors:
        """A vector for each."""
        import torch

        model, transform, _, place = self._parts.get()
        with torch.no_grad():
            pixels = torch.stack([transform(reduced(image)) for image in images])
            vectors: Vectors = model.encode_image(pixels.to(place)).tolist()
        return vectors

    def embed_titles(self, titles: Sequence[str]) -> Vectors:
        """A vector for each, in the pictures' space."""
        import torch

        model, _, tokenizer, place = self._parts.get()
        with self._lock, torch.no_grad():
            vectors: Vectors = model.encode_text(tokenizer(list(titles)).to(place)).tolist()
        return vectors


def reduced(image: Image.Image) -> Image.Image:
    """Processors enlarge the shorter side, which for a thin picture takes gigabytes."""
    small = shrink(image, _SIDE)
    least = max(max(small.size) // _LONGEST_RATIO, 8)
    size = max(small.width, least), max(small.height, least)
    return small if size == small.size else ImageOps.pad(small, size, color="white")


@shared
def named_embedder(name: str) -> Embedder:
    if not name.startswith(OPEN_CLIP):
        return SiglipEmbedder(name) if "siglip" in name.lower() else DinoEmbedder(name)
    architecture, _, pretrained = name.removeprefix(OPEN_CLIP).partition(":")
    return OpenClipEmbedder(architecture, pretrained)
