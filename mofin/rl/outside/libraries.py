"""Classes of libraries that are slow to import, or may not be installed."""

import sys


def is_instance(thing: object, module: str, *names: str) -> bool:
    """Return whether something is of one of a module's classes, without importing that module.

    Args:
        thing: Any object. It cannot be of a class that has not been imported.
        module: The full name of the module.
        names: Its classes.
    """
    loaded = sys.modules.get(module)
    return any(isinstance(thing, getattr(loaded, name, ())) for name in names)
