import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "symbayes"
LAYERS = """
errors limits budget terms algebra context kernel numerics calculus families infer derivation render verify read prove
solve check api __init__ cli __main__
"""


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    "layer", sorted(path.stem for path in PACKAGE.iterdir() if path.suffix == ".py" or (path / "__init__.py").exists())
)
def test_imports_point_down(layer):
    order = LAYERS.split()
    above = order[order.index(layer) + 1 :]
    files = [*(PACKAGE / layer).rglob("*.py"), *PACKAGE.glob(f"{layer}.py")]
    upward = [
        (path.name, name)
        for path in files
        for name in imports(path)
        if any(f"{name}.".startswith(f"symbayes.{up}.") for up in above)
    ]
    assert upward == []
