"""Loading transformers models: late, once, and in the dtype that suits the device."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from langgraph_reflect.errors import InputError, describe, require_extra
from langgraph_reflect.workers.threads import QueueLock, off_the_clock

if TYPE_CHECKING:
    import torch

T = TypeVar("T")
Dtype = Literal["float32", "bfloat16", "float16"]

# from_pretrained changes process-wide torch state while it builds a model.
_loading = QueueLock()


class Lazy(Generic[T]):
    """A value that is built on first use, by one thread.

    All are built under one lock, so `build` must take no other: it is for loading weights.
    """

    def __init__(self, build: Callable[[], T]) -> None:
        self._build = build
        self._built: list[T] = []

    def get(self) -> T:
        if not self._built:
            with _loading, off_the_clock():
                if not self._built:
                    self._built.append(self._build())
        return self._built[0]


def require_local() -> None:
    require_extra("local", "torch", "transformers")


def pick_device(device: str | None) -> "torch.device":
    import torch

    return torch.device(device or torch.accelerator.current_accelerator(True) or "cpu")


def pick_dtype(device: "torch.device", named: Dtype | None = None) -> "torch.dtype":
    """Checkpoints ask for bfloat16, which most CPUs and older cards emulate, slower than float32.

    It is never float16 unasked: models that were trained in bfloat16 overflow in it.
    """
    import torch

    if named:
        dtype: torch.dtype = getattr(torch, named)
        return dtype
    if device.type == "cuda":
        # PyTorch answers for the current card, and by default counts a T4's or V100's emulation.
        with nullcontext() if device.index is None else torch.cuda.device(device):
            if torch.cuda.is_bf16_supported(including_emulation=False):
                return torch.bfloat16
    if device.type == "mps" and torch.backends.mps.is_macos_or_newer(14, 0):
        return torch.bfloat16
    return torch.float32


def load_pretrained(
    model_class: Any, processor_class: Any, name: str, device: "torch.device", dtype: "torch.dtype"
) -> tuple[Any, Any]:
    """The model, ready for inference, and its processor."""
    try:
        processor = processor_class.from_pretrained(name, trust_remote_code=False)
        model = model_class.from_pretrained(name, dtype=dtype, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the model {name}: {describe(error)}") from error
    return model.to(device).eval(), processor


class Pretrained(Lazy[tuple[Any, Any]]):
    """A small vision model and its processor, named by their transformers classes.

    These stay in float32 everywhere: half precision moves box corners by several pixels.
    """

    def __init__(
        self,
        model_class: str,
        processor_class: str,
        name: str,
        device: str | None,
        prepare: Callable[[Any], None] = lambda _: None,
    ) -> None:
        require_local()

        def build() -> tuple[Any, Any]:
            import torch
            import transformers

            classes = getattr(transformers, model_class), getattr(transformers, processor_class)
            loaded = load_pretrained(*classes, str(name), pick_device(device), torch.float32)
            prepare(loaded[0])
            return loaded

        super().__init__(build)
