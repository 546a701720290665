"""Making a convolutional backbone faster, with the same results."""

from itertools import pairwise
from typing import Any

_EPSILON = 1e-5  # of transformers' frozen batch norms


def fold_batch_norms(model: Any) -> None:
    """Each frozen one goes into the convolution before it, which spares two passes over memory."""
    import torch

    for block in list(model.modules()):
        for (_, conv), (name, norm) in pairwise(list(block.named_children())):
            if isinstance(conv, torch.nn.Conv2d) and type(norm).__name__.endswith(
                "FrozenBatchNorm2d"
            ):
                conv.weight, conv.bias = torch.nn.utils.fuse_conv_bn_weights(
                    conv.weight,
                    conv.bias,
                    norm.running_mean,
                    norm.running_var,
                    _EPSILON,
                    norm.weight,
                    norm.bias,
                )
                setattr(block, name, torch.nn.Identity())
    model.to(memory_format=torch.channels_last)
