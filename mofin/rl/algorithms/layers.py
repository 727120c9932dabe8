"""From torch's modules to the plain arrays that a `Network` keeps."""

from collections.abc import Iterable

import torch

from mofin.core import Floats


def as_layer(weight: torch.Tensor, bias: torch.Tensor) -> Floats:
    """Return a copy of a linear map, as its matrix above its biases: (inputs + 1, outputs).

    Args:
        weight: (outputs, inputs).
        bias: (outputs,).
    """
    return torch.vstack([weight.T, bias]).detach().double().numpy()


def linear_layers(modules: Iterable[torch.nn.Module]) -> list[Floats]:
    """Return a copy of each linear module, as `as_layer` makes it.

    Args:
        modules: In order. Activations are passed over.
    """
    linear = [module for module in modules if isinstance(module, torch.nn.Linear)]
    return [as_layer(module.weight, module.bias) for module in linear]
