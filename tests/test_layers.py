"""The layout: which way imports point, what the kernel may use, and who may look at spelling."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = """
errors limits budget terms algebra context kernel numerics calculus families infer derivation render verify read prove
solve check api __init__ cli __main__
""".split()  # noqa: SIM905
PATHS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "symbayes").rglob("*.py")
}
TREES = {module: ast.parse(path.read_text("utf-8")) for module, path in PATHS.items()}


def imports(module):
    """Every module of ours that one imports: at the top, inside a function, or only for annotations."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in PATHS)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for alias in node.names:
                yield from [name for name in (f"{node.module}.{alias.name}", node.module) if name in PATHS][:1]


GRAPH = {module: set(imports(module)) - {module} for module in PATHS}


def layer(module):
    return (module.split(".") + ["__init__"])[1]  # noqa: RUF005


def trusted():
    found = {module for module in PATHS if layer(module) == "kernel"}
    while more := set().union(*(GRAPH[module] for module in found)) - found:
        found |= more
    return found


def test_imports_point_down():
    rank = {module: LAYERS.index(layer(module)) for module in PATHS}
    assert [(module, other) for module in GRAPH for other in GRAPH[module] if rank[other] > rank[module]] == []


def test_there_is_no_circle():
    assert len(list(graphlib.TopologicalSorter(GRAPH).static_order())) == len(PATHS)


def test_the_kernel_imports_no_solver_recogniser_or_reader():
    assert {layer(module) for module in trusted()} <= set(LAYERS[: LAYERS.index("kernel") + 1])
    assert not trusted() & {f"symbayes.algebra.{name}" for name in ("roots", "simplify", "statistics")}


def test_the_kernel_is_small():
    assert sum(len(PATHS[module].read_text("utf-8").splitlines()) for module in trusted()) <= 6500


def test_only_the_kernel_holds_the_seal_of_a_theorem():
    holders = {module for module, path in PATHS.items() if re.search(r"\bSEAL\b", path.read_text("utf-8"))}
    assert holders == {"symbayes.kernel.theorem", "symbayes.kernel.prove"}


def is_text_of(node, attribute):
    """Whether a node is such an attribute, or a part or another case of it."""
    while isinstance(node, ast.Subscript | ast.Call):
        node = node.value if isinstance(node, ast.Subscript) else getattr(node.func, "value", None)
    return isinstance(node, ast.Attribute) and node.attr == attribute


def looks_at(node, attribute):
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        asks = node.func.attr in ("startswith", "endswith", "isupper", "islower", "removesuffix", "rstrip")
        return asks and is_text_of(node.func.value, attribute)
    if not isinstance(node, ast.Compare):
        return False
    sides = [node.left, *node.comparators]
    parts = [part for side in sides for part in (side.elts if isinstance(side, ast.Tuple) else [side])]
    has_words = any(isinstance(part, ast.Constant) and isinstance(part.value, str) for part in parts)
    return has_words and any(is_text_of(side, attribute) for side in sides)


@pytest.mark.parametrize(("attribute", "allowed"), [("name", ("read", "cli", "terms.names")), ("message", ())])
def test_no_code_branches_on_a_spelling_or_a_message(attribute, allowed):
    """The readers make symbols out of text, and the command line has names of files."""
    found = [
        f"{module}:{node.lineno}"
        for module, tree in TREES.items()
        if not module.removeprefix("symbayes.").startswith(allowed)
        for node in ast.walk(tree)
        if looks_at(node, attribute)
    ]
    assert found == []
