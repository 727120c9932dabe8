"""Apply any balancer to the losses of any torch model."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.utils.weak import WeakIdKeyDictionary

from mofin.balancing import Balancer
from mofin.balancing import get as get_balancer
from mofin.core import Floats
from mofin.pareto import Preference, preference_weights
from mofin.rl.history import CONFLICT_COLUMN, weight_column

# Balancers that read losses need positive ones: an objective's loss, or a reward's shortfall.
LEAST_LOSS = 1e-3
SHORTFALL_LIMITS = (0.05, 2.0)

_BALANCER_STEP = 0.5  # of the length of the preference's own gradient
_CANCELLED = 1e-6  # a mix this much shorter than its parts is only rounding error
# The balancers that were asked for by name, under the first parameter of each one's model.
_NAMED_BALANCERS = WeakIdKeyDictionary()


class BalancedUpdate(NamedTuple):
    """How several gradients were mixed.

    Attributes:
        weights: What each loss's gradient was multiplied by, (losses,).
        gram: The gradients' inner products, (losses, losses).
    """

    weights: Floats
    gram: Floats

    @property
    def normalised_weights(self) -> Floats:
        """The weights, with sizes that sum to 1."""
        return np.asarray(self.weights / (np.abs(self.weights).sum() or 1))

    @property
    def conflict(self) -> float:
        """The least cosine between two gradients: −1 if some pull exactly against each other."""
        norms = np.sqrt(self.gram.diagonal())
        nonzero = norms > 0
        cosines = self.gram[np.ix_(nonzero, nonzero)] / np.outer(norms[nonzero], norms[nonzero])
        return float(cosines.min(initial=1))


def balanced_backward(
    losses: Sequence[torch.Tensor],
    parameters: Iterable[torch.Tensor],
    balancer: str | Balancer,
    preference: Preference = None,
    *,
    values: Sequence[float] | Floats | None = None,
    anchored: bool = False,
) -> BalancedUpdate:
    """Add the balanced gradient of several losses to each parameter's `grad`, as `backward` does.

    Args:
        losses: One scalar per objective.
        parameters: Those to differentiate by.
        balancer: A name, such as "cagrad" or "gradnorm+cagrad", or what `mofin.balancing.get`
            gave. Some have a memory, so a name means the same balancer at every call with these
            same parameters and as many losses. To set its options or to save it, pass your own.
        preference: A weight for each loss.
        values: What loss-based balancers read in place of the losses, which must be positive.
        anchored: Step along g + ½‖g‖·d, where g is the preference-weighted gradient and d the
            balancer's unit direction. Otherwise the balancer's own gradient is used.

    Returns:
        The weight that each gradient got, and the gradients' Gram matrix.
    """
    parameters = list(parameters)
    trainable = [parameter for parameter in parameters if parameter.requires_grad]
    if not trainable:
        raise ValueError("No parameter needs a gradient. A generator of them serves only one call.")
    if not isinstance(balancer, Balancer):
        balancer = _named_balancer(balancer, parameters, len(losses))
    jacobian = _jacobian(losses, trainable)
    gram = (jacobian @ jacobian.T).cpu().numpy()
    preferred = preference_weights(preference, [str(position) for position in range(len(losses))])
    if values is None:
        values = [loss.item() for loss in losses]
    weights = balancer.weights(
        gram, values if balancer.reads_losses else None, None if preference is None else preferred
    )
    if anchored:
        weights = _anchored(weights, preferred, gram)
    update = torch.as_tensor(weights, dtype=jacobian.dtype, device=jacobian.device) @ jacobian
    parts = torch.split(update, [parameter.numel() for parameter in trainable])
    for parameter, part in zip(trainable, parts, strict=True):
        gradient = part.view_as(parameter).to(parameter.dtype)
        parameter.grad = gradient if parameter.grad is None else parameter.grad + gradient
    return BalancedUpdate(weights, gram)


def _named_balancer(name: str, parameters: list[torch.Tensor], losses: int) -> Balancer:
    """The balancer of this name for these parameters, which lasts as long as they do."""
    if not all(parameter.is_leaf for parameter in parameters):
        raise ValueError(
            "A named balancer's memory is kept with the parameters, and these are computed anew "
            "at each step. Pass one balancer from mofin.balancing.get at every step."
        )
    kept: dict[tuple[object, ...], Balancer] = _NAMED_BALANCERS.setdefault(parameters[0], {})  # type: ignore[no-untyped-call]
    key = (str(name), losses, frozenset(map(id, parameters)))
    if key not in kept:
        kept[key] = get_balancer(name)
    return kept[key]


def _jacobian(losses: Sequence[torch.Tensor], parameters: list[torch.Tensor]) -> torch.Tensor:
    """Each loss's gradient, flattened, in double precision: (losses, numbers in the parameters)."""
    rows = []
    for count, loss in enumerate(losses, 1):
        parts = torch.autograd.grad(
            loss, parameters, retain_graph=count < len(losses), materialize_grads=True
        )
        rows.append(torch.cat([part.reshape(-1) for part in parts]))
    return torch.stack(rows).double()


def _anchored(balanced: Floats, preferred: Floats, gram: Floats) -> Floats:
    """The weights of g + ½‖g‖·d."""

    def length(weights: Floats) -> float:
        return float(max(float(weights @ gram @ weights), 0.0) ** 0.5)

    length_of_parts = float(np.abs(balanced) @ np.sqrt(gram.diagonal()))
    balanced_length = length(balanced)
    if balanced_length > _CANCELLED * length_of_parts:
        return preferred + _BALANCER_STEP * length(preferred) / balanced_length * balanced
    return preferred


def history_row(updates: Sequence[BalancedUpdate], objectives: Sequence[str]) -> dict[str, float]:
    """Return the mean of the balancer's weights, and of the conflict, as columns of a history.

    Args:
        updates: Those of one round.
        objectives: Their names.
    """
    rows = [np.append(update.normalised_weights, update.conflict) for update in updates]
    columns = [*map(weight_column, objectives), CONFLICT_COLUMN]
    return dict(zip(columns, np.mean(rows, axis=0).tolist(), strict=True))
