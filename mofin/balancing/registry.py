"""Balancers by name."""

from copy import deepcopy
from inspect import signature
from typing import Any

from mofin.balancing.balancer import Balancer
from mofin.balancing.cagrad import CAGrad
from mofin.balancing.chaining import Chain
from mofin.balancing.dtp import DTP
from mofin.balancing.dwa import DWA
from mofin.balancing.famo import FAMO
from mofin.balancing.fixed import Fixed
from mofin.balancing.gradnorm import GradNorm
from mofin.balancing.mgda import MGDA
from mofin.balancing.nash import Nash
from mofin.balancing.pareto_mtl import ParetoMTL
from mofin.balancing.pcgrad import PCGrad
from mofin.balancing.random import Random
from mofin.balancing.uncertainty import Uncertainty
from mofin.balancing.upgrad import UPGrad
from mofin.core import checks, suggestion

BALANCERS: dict[str, type[Balancer]] = {
    kind.name: kind
    for kind in (
        Fixed,
        Random,
        DWA,
        DTP,
        Uncertainty,
        GradNorm,
        FAMO,
        MGDA,
        ParetoMTL,
        PCGrad,
        CAGrad,
        UPGrad,
        Nash,
    )
}


def get(balancer: str | Balancer, /, *, seed: int = 0, **options: Any) -> Balancer:
    """Return a new balancer from a name such as "cagrad" or "gradnorm+cagrad", or copy one.

    Args:
        balancer: A name from `BALANCERS`, names joined by "+" for a chain, or a balancer. A copy
            keeps the seed and the state of its original, which using it leaves untouched.
        seed: Goes to every named rule that draws random numbers.
        **options: Keywords of the rules' classes. Each goes to every named rule that takes it.
    """
    if isinstance(balancer, Balancer):
        if options:
            raise TypeError(f"Options go with a name, and {balancer!r} is already made.")
        return deepcopy(balancer)
    if not isinstance(balancer, str):
        raise TypeError(f"A balancer is a name or an instance of Balancer, not {balancer!r}.")

    kinds = [
        BALANCERS[checks.one_of("balancer", name.strip(), BALANCERS)]
        for name in balancer.split("+")
    ]
    known = [option for kind in kinds for option in signature(kind).parameters]
    for option in options:
        if option not in known:
            hint = suggestion(option, known) if known else "It takes none."
            raise TypeError(f"{balancer} has no option {option!r}. {hint}")
    links = [_make(kind, options | {"seed": seed}) for kind in kinds]
    return Chain(*links) if len(links) > 1 else links[0]


def chain(*balancers: str | Balancer) -> Chain:
    """Return a balancer that applies these in turn, each to the gradients as weighted so far.

    Args:
        *balancers: Names or balancers, in the order that they are applied. Each is copied.
    """
    return Chain(*map(get, balancers))


def _make(kind: type[Balancer], options: dict[str, Any]) -> Balancer:
    taken = signature(kind).parameters
    return kind(**{option: value for option, value in options.items() if option in taken})
