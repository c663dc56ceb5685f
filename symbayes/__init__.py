"""Symbolic derivations for Bayesian statistics: solve, prove and check, step by step."""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symbayes.api import check, solve  # noqa: F401
    from symbayes.errors import *  # noqa: F403
    from symbayes.families import *  # noqa: F403
    from symbayes.infer.naming import identify  # noqa: F401
    from symbayes.prove import *  # noqa: F403
    from symbayes.render.derivation import Derivation, document  # noqa: F401
    from symbayes.render.report import Report  # noqa: F401
    from symbayes.solve import Posterior, Solution, posterior  # noqa: F401
    from symbayes.terms.probability import *  # noqa: F403

__version__ = "0.1.0"

_PUBLIC = {
    "api": "check solve",
    "errors": "SymbayesError ReadError ModelError UndecidedError LimitError",
    "infer.naming": "identify",
    "families": "Distribution Density Discrete Flat Jeffreys Mixture Truncated",
    "terms.probability": "Probability Expectation Variance Covariance Independent",
    "prove": "prove Proof FalseStepError",
    "render.derivation": "Derivation document",
    "render.report": "Report",
    "solve": "posterior Posterior Solution",
}
_HOMES = {name: home for home, names in _PUBLIC.items() for name in names.split()}


class _Lazy(ModuleType):
    """Loads each public name when it is first used, so that `symbayes --help` does not wait for SymPy."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return sorted({*_HOMES, *_families()})
        if name in _HOMES:
            import_module("symbayes.render.sympy_printers")
            return getattr(import_module(f"symbayes.{_HOMES[name]}"), name)
        if name[:1].isupper() and name in _families():
            return _families()[name]
        raise AttributeError(f"module 'symbayes' has no attribute {name!r}")

    def __setattr__(self, name: str, value: object) -> None:
        # Importing the subpackages check, prove and solve must not hide the functions.
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*self.__all__, *vars(self)})


def _families() -> dict[str, type]:
    import_module("symbayes.render.sympy_printers")
    return {family.__name__: family for family in import_module("symbayes.context.declaration").FAMILIES}


sys.modules[__name__].__class__ = _Lazy
