"""Apply any balancer to the losses of any torch model."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from mofin.balancing import Balancer
from mofin.core import Floats
from mofin.rl.preferences import Preference, preference_weights

_PULL = 0.5


class Balanced(NamedTuple):
    """The weight that each loss's gradient got, and the gradients' Gram matrix."""

    weights: Floats
    gram: Floats

    @property
    def shares(self) -> Floats:
        """The weights, with sizes that sum to 1."""
        return np.asarray(self.weights / (np.abs(self.weights).sum() or 1))

    @property
    def conflict(self) -> float:
        """The least cosine between two gradients: −1 if some pull exactly against each other."""
        norms = np.sqrt(self.gram.diagonal())
        live = norms > 0
        return float(
            (self.gram[np.ix_(live, live)] / np.outer(norms[live], norms[live])).min(initial=1)
        )


def balanced_backward(
    losses: Sequence[torch.Tensor],
    parameters: Iterable[torch.Tensor],
    balancer: Balancer,
    preference: Preference = None,
    *,
    values: Sequence[float] | Floats | None = None,
    anchored: bool = False,
) -> Balanced:
    """Add the balanced gradient of several losses to each parameter's `grad`, as `backward` does.

    Args:
        losses: One scalar per objective.
        parameters: Those to differentiate by.
        balancer: From `mofin.balancing.get`. Keep it between steps, since some have a state.
        preference: A share for each loss.
        values: What loss-based balancers read in place of the losses, which must be positive.
        anchored: Step along g + ½‖g‖·d, where g is the preference-weighted gradient and d the
            balancer's unit direction. Otherwise the balancer's own gradient is used.
    """
    trained = [parameter for parameter in parameters if parameter.requires_grad]
    rows = []
    for number, loss in enumerate(losses, 1):
        parts = torch.autograd.grad(
            loss, trained, retain_graph=number < len(losses), materialize_grads=True
        )
        rows.append(torch.cat([part.reshape(-1) for part in parts]))
    jacobian = torch.stack(rows).double()
    gram = (jacobian @ jacobian.T).cpu().numpy()
    shares = preference_weights(preference, [str(number) for number in range(len(losses))])
    read = [loss.item() for loss in losses] if values is None else values
    weights = balancer.weights(
        gram, read if balancer.reads_losses else None, None if preference is None else shares
    )
    if anchored:
        anchor, own = (max(float(x @ gram @ x), 0.0) ** 0.5 for x in (shares, weights))
        # A direction that has all but cancelled out is rounding, and points nowhere.
        is_direction = own > 1e-6 * float(np.abs(weights) @ np.sqrt(gram.diagonal()))
        weights = shares + (_PULL * anchor / own * weights if is_direction else 0)
    update = torch.as_tensor(weights, dtype=jacobian.dtype, device=jacobian.device) @ jacobian
    for parameter, part in zip(
        trained, torch.split(update, [x.numel() for x in trained]), strict=True
    ):
        gradient = part.view_as(parameter).to(parameter.dtype)
        parameter.grad = gradient if parameter.grad is None else parameter.grad + gradient
    return Balanced(weights, gram)
