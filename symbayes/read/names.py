"""The names in an expression, and putting in what they stand for."""

from collections.abc import Mapping

import sympy as sp

from symbayes.errors import ReadError
from symbayes.families import Distribution
from symbayes.terms.building import substitute

INDEX, COUNT = sp.symbols("i n")


def leaves(expr: sp.Basic) -> set[sp.Basic]:
    """The symbols, vectors, floats and `sympy.stats` variables in an expression, in one quick pass."""
    found, stack = set(), [expr]
    while stack:
        node = stack.pop()
        if node.is_Symbol or node.is_Float or isinstance(node, sp.IndexedBase) or is_random(node):
            found.add(node)
        else:
            stack += node.args
    return found


def running_parts(expr: sp.Basic) -> list[sp.Indexed]:
    """Each `y[i]` whose index no Sum or Product binds. SymPy's `free_symbols` also has those that are bound."""
    free = expr.free_symbols
    return [part for part in free if part.is_Indexed and part.indices[0].is_Symbol and part.indices[0] in free]


def is_random(node: object) -> bool:
    """Whether it is a `sympy.stats` variable, found out without importing that."""
    return type(node).__name__ in ("RandomSymbol", "JointRandomSymbol")


def name_text(key: object) -> str:
    """The name of a symbol, a vector, one of its components or a `sympy.stats` variable."""
    return str(key.base if isinstance(key, sp.Indexed) else getattr(key, "name", key))


def renamed(expr: sp.Basic, names: Mapping[str, sp.Basic], found: set[sp.Basic] | None = None) -> sp.Basic:
    """The expression with each name replaced by its meaning. `found` is its leaves, where they are at hand."""
    changes: dict[sp.Basic, sp.Basic] = {}
    found = leaves(expr) if found is None else found
    for leaf in found:
        meant = names.get(getattr(leaf, "name", ""), leaf)
        if meant is leaf or meant == leaf:
            continue
        if not isinstance(leaf, sp.IndexedBase):
            changes[leaf] = meant
        elif isinstance(meant, sp.IndexedBase | sp.Indexed):
            changes[leaf] = meant.base if meant.is_Indexed else meant
        else:  # a covariate that is the same for every observation
            changes |= {part: meant for part in expr.atoms(sp.Indexed) if part.base == leaf}
    if not changes:
        return expr
    # A vector's label is a symbol too, and is not to be replaced.
    return replaced(expr, {leaf: leaf for leaf in found if isinstance(leaf, sp.IndexedBase)} | changes)


def replaced(expr: sp.Basic, changes: dict[sp.Basic, sp.Basic]) -> sp.Basic:
    try:
        spelled = (part for part in expr.atoms(Distribution) if part.spelled) if isinstance(expr, Distribution) else ()
        result = substitute(expr, changes | {part: _respelled(part, changes) for part in spelled})
    except (TypeError, ValueError, ArithmeticError):
        result = sp.nan
    if result.has(sp.nan, sp.zoo) and not expr.has(sp.nan, sp.zoo):
        values = ", ".join(f"{name} = {str(value)[:30]}" for name, value in sorted(changes.items(), key=str))
        raise ReadError(f"it has no value with {values}")
    return result


def _respelled(distribution: Distribution, changes: dict[sp.Basic, sp.Basic]) -> Distribution:
    """One that was given `sd=s` stays so, or a negative `s` would be hidden in its square."""
    converted = {distribution.alternatives[word].keyword for word in distribution.spelled}
    given = {word: value for word, value in distribution.parameters.items() if word not in converted}
    return distribution.func(
        **{word: substitute(value, changes) for word, value in {**given, **distribution.spelled}.items()}
    )
