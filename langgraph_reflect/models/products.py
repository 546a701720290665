"""Matrix products in float32 through oneDNN, on the CPUs where PyTorch's own are slow.

PyTorch gives them to Intel's MKL, which runs at about half of oneDNN's speed on an AMD CPU.
The results differ only by the order of the sums.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear, scaled_dot_product_attention
from torch.overrides import TorchFunctionMode

_LEAST_ROWS = 8
_ATTENDED = range(512, 2049)
"""Fewer keys do not repay a call for each head, and with more its scores outgrow the cache."""


def faster_products(device: torch.device) -> AbstractContextManager[object]:
    """It holds for this thread alone, and changes no model."""
    return OneDnn() if device.type == "cpu" and _suits_this_cpu() else nullcontext()


def _suits_this_cpu() -> bool:
    is_amd = str(torch.cpu.get_capabilities().get("cpu_name")).startswith("AMD")
    return is_amd and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]


class OneDnn(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is linear and not kwargs and _is_large_and_frozen(*args):
            return _Frozen.apply(*args)
        if func is scaled_dot_product_attention and _is_plain_attention(*args, **kwargs):
            return _attention(args[0], args[1], args[2], kwargs.get("scale"))
        return func(*args, **kwargs)


class _Frozen(torch.autograd.Function):
    """A linear layer that passes gradients on, and learns nothing itself."""

    @staticmethod
    def forward(ctx: Any, given: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        ctx.weight = weight
        return _product(given, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _product(gradient, ctx.weight.t()), None, None


def _product(given: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(given, weight, bias, "none", [], "")
    return product


def _is_float32(*tensors: Tensor) -> bool:
    return all(t.dtype == torch.float32 for t in tensors) and not torch.is_autocast_enabled("cpu")


def _learns(*tensors: Tensor | None) -> bool:
    return torch.is_grad_enabled() and any(t is not None and t.requires_grad for t in tensors)


def _is_large_and_frozen(given: Tensor, weight: Tensor, bias: Tensor | None = None) -> bool:
    is_large = given.numel() >= _LEAST_ROWS * weight.shape[-1]
    return is_large and _is_float32(given, weight) and not _learns(weight, bias)


def _is_plain_attention(*tensors: Any, scale: float | None = None, **options: Any) -> bool:
    """With no mask, dropout or shared keys, as in a vision tower."""
    return (
        len(tensors) == 3
        and not any(isinstance(each, Tensor) or each for each in options.values())
        and tensors[0].shape == tensors[1].shape == tensors[2].shape
        and tensors[0].shape[-2] in _ATTENDED
        and _is_float32(*tensors)
        and not _learns(*tensors)
    )


def _attention(queries: Tensor, keys: Tensor, values: Tensor, scale: float | None) -> Tensor:
    scaled = queries * (scale or queries.shape[-1] ** -0.5)
    heads = zip(*(each.flatten(0, -3) for each in (scaled, keys, values.mT)), strict=True)
    attended = [
        _product(_product(q, k.contiguous()).softmax(-1), v.contiguous()) for q, k, v in heads
    ]
    return torch.stack(attended).view(queries.shape)
