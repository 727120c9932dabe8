"""The optional parts of an installation."""

from importlib.util import find_spec

from mofin.core.errors import MissingExtraError

_MODULES = {"rl": ("gymnasium", "stable_baselines3", "torch"), "cluster": ("distributed",)}


def installed(extra: str) -> bool:
    """Return whether an extra's libraries are there, without loading them.

    Args:
        extra: "rl" or "cluster".
    """
    return all(map(find_spec, _MODULES[extra]))


def hint(extra: str, feature: str) -> str:
    """Return a sentence on how to get an extra.

    Args:
        extra: "rl" or "cluster".
        feature: What needs it, as the sentence's subject.
    """
    return f"""{feature} needs an extra: run pip install ".[{extra}]" in mofin's folder."""


def require(extra: str, feature: str) -> None:
    """Raise, with the hint, unless an extra is installed.

    Args:
        extra: "rl" or "cluster".
        feature: What needs it, as the hint's subject.
    """
    if not installed(extra):
        raise MissingExtraError(hint(extra, feature))
