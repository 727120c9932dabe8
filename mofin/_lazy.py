"""Names of a package that are imported on first use, which keeps start-up quick."""

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any


def lazy_exports(
    package: str, names_by_module: Mapping[str, Sequence[str]]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Make the hooks that let a package offer names without importing their modules yet.

    Args:
        package: The package's `__name__`.
        names_by_module: The names that each module provides. Modules are named relative to the
            package, and "engine.ledger" provides itself as `ledger`. A name in the package's
            `__all__` that is not listed here is a direct sub-module.

    Returns:
        The package's `__getattr__` and `__dir__`.
    """
    module_of = {name: module for module, names in names_by_module.items() for name in names}

    def public_names() -> list[str]:
        return list(sys.modules[package].__all__)

    def load(name: str) -> Any:
        if name in module_of:
            module = import_module(f"{package}.{module_of[name]}")
            is_the_module = module_of[name].endswith(f".{name}")
            return module if is_the_module else getattr(module, name)
        if name != "__all__" and name in public_names():
            return import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return load, public_names
