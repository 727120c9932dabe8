"""One way for strategies and their settings to give their parameters, and to be saved as JSON."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from mofin.core.errors import DataError, MofinError

_OWN_CODE = (
    "This run's strategy used your own code, table or features, which are not saved. Call "
    "mofin.orders(market, strategy) in Python."
)
_CLASSES: "dict[str, type[Parameterised]]" = {}


class NotSavableError(MofinError):
    """A parameter holds code, or something else that a saved file cannot.

    Args:
        reason: Why, and what to do to get orders all the same.
    """

    def __init__(self, reason: str = _OWN_CODE) -> None:
        super().__init__(reason)


class Parameterised:
    """An object that is wholly described by the arguments of its constructor.

    As in scikit-learn, a subclass keeps each argument in an attribute of the same name.
    Defaults are saved too, so a saved object does not change when a default does.

    Attributes:
        saved_as: Its name in saved files, which must never change. It is not inherited: a
            subclass without one of its own has other code, and so cannot be saved.
    """

    saved_as: ClassVar[str]

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "saved_as" in vars(cls):
            _CLASSES[cls.saved_as] = cls

    def get_params(self) -> dict[str, Any]:
        """Return the keywords with which its class builds an equal object."""
        params: dict[str, Any] = {}
        kind: type = type(self)
        for name, parameter in _parameters_of(kind).items():
            if parameter.kind is parameter.VAR_KEYWORD:
                params.update(self.get_options())
            else:
                params[name] = getattr(self, name)
        return params

    def get_options(self) -> dict[str, Any]:
        """Return the keywords that its constructor takes through `**`, if it takes any."""
        return {}

    def to_saved(self) -> Any:
        """Return it as JSON, from which `from_saved` builds it again.

        Raises:
            NotSavableError: If it, or one of its parameters, is a user's own code.
        """
        if "saved_as" not in vars(type(self)):
            raise NotSavableError
        params = {name: to_saved(value) for name, value in self.get_params().items()}
        return {"type": self.saved_as, "params": params}


@cache
def _parameters_of(kind: type) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(kind).parameters


def to_saved(value: Any) -> Any:
    """Return a parameter as JSON: a scalar, a list, or a dict of its `type` and `params`.

    Args:
        value: A scalar, sequence, mapping, pandas object or `Parameterised`, nested to any depth.

    Raises:
        NotSavableError: For anything else, such as a function.
    """
    if isinstance(value, Parameterised):
        return value.to_saved()
    if isinstance(value, np.generic | np.ndarray | pd.Index):
        return to_saved(value.tolist())
    if value is pd.NA:
        return None
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        return [to_saved(item) for item in value]
    if isinstance(value, Mapping):
        return _tagged("mapping", items=list(value.items()))
    if isinstance(value, pd.Series):
        return _tagged("series", data=value.to_numpy(), index=value.index)
    if isinstance(value, pd.DataFrame):
        return _tagged("table", data=value.to_numpy(), index=value.index, columns=value.columns)
    raise NotSavableError


def from_saved(saved: Any) -> Any:
    """Return the parameter that `to_saved` wrote. Tuples and arrays come back as lists.

    Args:
        saved: The JSON. The classes that it names must have been imported.
    """
    if isinstance(saved, list):
        return [from_saved(item) for item in saved]
    if not isinstance(saved, dict):
        return saved
    builders: dict[str, Callable[..., Any]] = {
        "mapping": lambda items: dict(items),
        "series": pd.Series,
        "table": pd.DataFrame,
        **_CLASSES,
    }
    if saved["type"] not in builders:
        raise DataError(f"This mofin knows no saved {saved['type']!r}. Upgrade mofin.")
    params = {name: from_saved(value) for name, value in saved["params"].items()}
    return builders[saved["type"]](**params)


def _tagged(kind: str, **params: Any) -> dict[str, Any]:
    return {"type": kind, "params": {name: to_saved(value) for name, value in params.items()}}
