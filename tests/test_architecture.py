"""The rules of the code that ruff, mypy and import-linter cannot state."""

import ast
import re
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest

SOURCE = Path(import_module("mofin").__file__).parent
PACKAGES = sorted(path.parent.name for path in SOURCE.glob("*/__init__.py"))


@cache
def modules():
    found = {}
    for path in sorted(SOURCE.rglob("*.py")):
        name = ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts)
        found[name.removesuffix(".__init__")] = ast.parse(path.read_text(encoding="utf-8"))
    return found


def modules_of(package):
    return {name: tree for name, tree in modules().items() if name.split(".")[1:2] == [package]}


def imports_of(tree):
    """Each (module, name) that is imported from mofin, in functions and for typing too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("mofin."):
            yield from ((node.module, alias.name) for alias in node.names)


@pytest.mark.parametrize("package", PACKAGES)
def test_other_packages_are_used_through_their_surface(package):
    bypassing = []
    for name, tree in modules_of(package).items():
        for module, imported in imports_of(tree):
            other = module.split(".")[1]
            if other in (package, "_lazy"):
                continue
            if module != f"mofin.{other}" or imported not in import_module(module).__all__:
                bypassing.append(f"{name} imports {imported} from {module}")
    assert not bypassing, "\n".join(bypassing)


@pytest.mark.parametrize("package", PACKAGES)
def test_every_name_on_a_surface_exists(package):
    module = import_module(f"mofin.{package}")
    assert not [name for name in getattr(module, "__all__", []) if not hasattr(module, name)]


@pytest.mark.parametrize("package", PACKAGES)
def test_no_imports_run_in_a_circle(package):
    graph = {}
    for name, tree in modules_of(package).items():
        imported = {f"{m}.{x}" if f"{m}.{x}" in modules() else m for m, x in imports_of(tree)}
        graph[name] = imported - {name}
    assert len(list(TopologicalSorter(graph).static_order())) >= len(graph)


def parameters_of(function):
    given = function.args
    listed = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
    return [x.arg for x in listed if x and x.arg not in ("self", "cls") and x.arg[0] != "_"]


def fields_of(kind):
    """What a class's constructor takes."""
    for node in kind.body:
        if isinstance(node, ast.FunctionDef) and node.name in ("__init__", "__new__"):
            return parameters_of(node)
    heading = " ".join(map(ast.unparse, [*kind.decorator_list, *kind.bases]))
    if not re.search("dataclass|NamedTuple|TypedDict", heading):
        return []
    annotated = [node for node in kind.body if isinstance(node, ast.AnnAssign)]
    return [
        node.target.id
        for node in annotated
        if node.target.id[0] != "_"
        and not re.match("ClassVar|Annotated", ast.unparse(node.annotation))
    ]


def documentation_gaps(name, node, parameters):
    text = ast.get_docstring(node)
    if text is None:
        return [f"{name} has no docstring"]
    gaps = [
        f"{name} does not explain {parameter}"
        for parameter in parameters
        if not re.search(rf"^ +\*{{0,2}}{parameter}: \S", text, re.MULTILINE)
    ]
    returns = getattr(node, "returns", None)
    is_property = "property" in " ".join(map(ast.unparse, node.decorator_list))
    has_result = returns is not None and ast.unparse(returns) not in ("None", "NoReturn")
    if has_result and not is_property and not re.search(r"^(Return|Yield)", text, re.MULTILINE):
        gaps.append(f"{name} does not say what it returns")
    return gaps


def public(nodes):
    kinds = (ast.FunctionDef, ast.ClassDef)
    return [node for node in nodes if isinstance(node, kinds) and node.name[0] != "_"]


@pytest.mark.parametrize("package", [name for name in PACKAGES if name != "cli"])
def test_public_names_explain_their_parameters_and_results(package):
    gaps = []
    for module, tree in modules_of(package).items():
        for node in public(tree.body):
            name = f"{module}.{node.name}"
            if isinstance(node, ast.FunctionDef):
                if not any("overload" in ast.unparse(x) for x in node.decorator_list):
                    gaps += documentation_gaps(name, node, parameters_of(node))
                continue
            gaps += documentation_gaps(name, node, fields_of(node))
            for method in public(node.body):
                inherits_its_docstring = node.bases and not ast.get_docstring(method)
                if isinstance(method, ast.FunctionDef) and not inherits_its_docstring:
                    method_name = f"{name}.{method.name}"
                    gaps += documentation_gaps(method_name, method, parameters_of(method))
    assert not gaps, "\n".join(gaps)
