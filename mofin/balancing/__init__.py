"""Gradient balancers: rules that weigh several objectives' gradients into one update."""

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
from mofin.balancing.registry import BALANCERS, chain, get
from mofin.balancing.uncertainty import Uncertainty
from mofin.balancing.upgrad import UPGrad

__all__ = [
    "BALANCERS",
    "DTP",
    "DWA",
    "FAMO",
    "MGDA",
    "Balancer",
    "CAGrad",
    "Chain",
    "Fixed",
    "GradNorm",
    "Nash",
    "PCGrad",
    "ParetoMTL",
    "Random",
    "UPGrad",
    "Uncertainty",
    "chain",
    "get",
]
