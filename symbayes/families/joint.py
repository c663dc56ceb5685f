"""The joint distribution of several unknowns, as a chain of distributions."""

import sympy as sp
from sympy.printing.printer import Printer

from symbayes.algebra.assumptions import Assumptions
from symbayes.algebra.linear import affine
from symbayes.families.continuous import Gamma, InverseGamma
from symbayes.families.distribution import Distribution
from symbayes.families.location import Normal


class Joint(Distribution):
    """`Joint(variables, parts)`: the distribution of each variable given those before it.

    There are no parts if the joint distribution could not be taken apart.
    """

    keywords = ("variables", "parts")
    is_vector = True

    @property
    def chain(self) -> list[tuple[sp.Basic, Distribution]]:
        return list(zip(*self.args, strict=False))

    @property
    def name(self) -> str:
        return self.family or "Joint"

    @property
    def family(self) -> str | None:
        variables, parts = self.args
        if not parts:
            return None
        if not any(part.free_symbols & variables.free_symbols for part in parts):
            return "Independent"
        if all(part.support.values(1000) and not part.is_vector for part in parts):
            return "Discrete"
        if all(isinstance(part, Normal) and not part.args[1].has(*variables) for part in parts):
            lines = (affine(part.args[0], v, Assumptions()) for part in parts for v in variables if part.args[0].has(v))
            return "MultivariateNormal" if all(line and not line[0].has(*variables) for line in lines) else None
        return None if self._weight is None else f"Normal{'Gamma' if isinstance(parts[0], Gamma) else 'InverseGamma'}"

    @property
    def _weight(self) -> sp.Expr | None:
        """κ, if the second variable is Normal with the variance σ²/κ, and σ² or its reciprocal is the first."""
        (spread, first), *rest = self.chain
        normal = rest[0][1] if len(rest) == 1 else None
        if not isinstance(normal, Normal) or not isinstance(first, Gamma | InverseGamma):
            return None
        weight = sp.factor((1 / spread if isinstance(first, Gamma) else spread) / normal.args[1])
        return None if weight.has(spread) or normal.args[0].has(spread) else weight

    @property
    def parameters(self) -> dict[str, sp.Basic]:
        if self.family in ("NormalGamma", "NormalInverseGamma"):
            first, normal = self.args[1]
            words = ("shape", "rate" if isinstance(first, Gamma) else "scale")
            return {"mean": normal.args[0], "kappa": self._weight, **dict(zip(words, first.standard, strict=True))}
        return {str(variable): part for variable, part in self.chain}

    @property
    def constraints(self) -> tuple[sp.Basic, ...]:
        return tuple(constraint for part in self.args[1] for constraint in part.constraints)

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return set(self.args[1].free_symbols - self.args[0].free_symbols)

    def written(self, x: sp.Basic) -> sp.Expr:
        joint = sp.Mul(*(part.density(variable) for variable, part in self.chain))
        return joint.xreplace(dict(zip(self.args[0], x, strict=True)))

    def _sympystr(self, printer: Printer) -> str:
        parts = [f"{variable} ~ {printer._print(part)}" for variable, part in self.chain] or map(str, self.args[0])
        return f"{self.name}({', '.join(parts)})"
