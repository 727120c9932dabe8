"""The formation methods, by name. To add one, subclass `FormationMethod` and list it here."""

from mofin.pairs.formation.base import FormationMethod
from mofin.pairs.formation.broad import AnchoredBaskets, FactorResiduals
from mofin.pairs.formation.few import (
    CointegratedPairs,
    DisjointBaskets,
    NearestPairs,
    SelectedBaskets,
)

FORMATION_METHODS: dict[str, type[FormationMethod]] = {
    "nsga2": AnchoredBaskets,
    "factors": FactorResiduals,
    "select": SelectedBaskets,
    "disjoint": DisjointBaskets,
    "cointegration": CointegratedPairs,
    "distance": NearestPairs,
}
