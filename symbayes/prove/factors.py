"""The factors of Bayes' rule, and the rows that take their product down to a kernel."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import sympy as sp

from symbayes.algebra.kernel import Kernel, factors_of
from symbayes.algebra.notation import Indicator, Marked, exact, plain
from symbayes.algebra.sums import SERIES, normalise
from symbayes.families import Density, Discrete, Support, Truncated
from symbayes.families.writing import beside
from symbayes.probability.rules.independence import name_of
from symbayes.probability.steps import Relation
from symbayes.probability.terms import Probability
from symbayes.prove.context import Context, Draft
from symbayes.prove.statements import parents_of
from symbayes.prove.writing import coloured, is_short, varying


@dataclass(frozen=True)
class Factor:
    """One law in Bayes' rule: as a term, with its density written out, and as a kernel before and after the data."""

    term: sp.Expr
    density: sp.Expr
    kernel: sp.Expr
    observed: sp.Expr


def factor(context: Context, variable: sp.Basic, about: Sequence[sp.Basic], fenced: bool = False) -> Factor:
    """The factor that a variable's law gives, a product for a group of components. If `fenced`, it shows its range."""
    law = context.model.required(variable)
    if law.count == 1:
        return factor(context, law.name[1], about)
    x, stated, parents = law.variable, law.distribution, parents_of(context, law.variable)
    if not (stated.vectors or isinstance(stated, Discrete)):
        stated = context.shown(context.laws.get(variable, law).distribution)
    value = context.facts.values.get(x, x) if stated.is_vector else context.with_data(x)
    at = context.shown(value) if isinstance(value, sp.Expr | sp.Tuple) else x
    formula = stated.written(at) if parents or has_constant(context, x) else stated.shape(at)
    gates = context.model.gates(law.distribution, at) if parents else []
    gates += fences(context, x, law.distribution.support) if fenced else []
    density = beside(varying(formula, [x]) if context.uses_jeffreys(x) else formula, *gates)
    if law.count is None:
        is_negated = not parents and plain(density).could_extract_minus_sign()  # as -1/(p (p - 1)) is
        kernel = density if is_negated else varying(density, map(name_of, about))
        return Factor(Probability(x, parents), density, kernel, kernel)
    limits = (*x.indices, 1, context.count(law))
    kernel = observed = _multiplied_out(context, exact(plain(density)), limits, about)
    if not any(name in context.unknowns and context.model.is_plate(name) for name in map(name_of, (x, *parents))):
        filled = collected(context, context.with_data(kernel), about, complete=True)
        observed = context.shown(filled) if is_short(filled, 70, 20) else kernel
    return Factor(sp.Product(Probability(x, parents), limits), sp.Product(density, limits), kernel, observed)


def fences(context: Context, x: sp.Basic, support: Support) -> list[sp.Expr]:
    """Indicators for the ends of a range, but for 0, which goes without saying."""
    ends = zip(support[:2], (sp.Ge, sp.Le), strict=True)
    return [
        Indicator(kind(x, context.shown(end), evaluate=False)) for end, kind in ends if end not in (0, sp.oo, -sp.oo)
    ]


def has_constant(context: Context, x: sp.Basic) -> bool:
    """Whether the prior is written out with its normalising constant."""
    law = context.model.required(x).distribution
    return not isinstance(law, Density | Truncated) and law.proper and not context.uses_jeffreys(x)


def _multiplied_out(context: Context, each: sp.Expr, limits: tuple, about: Sequence[sp.Basic]) -> sp.Expr:
    """The kernel of a product. A square that is free of the variables stays whole, to give a sum of squares."""
    index, names = limits[0], list(map(name_of, about))
    powers = (power for power in each.atoms(sp.Pow) if power.exp == 2 and power.base.is_Add)
    squares = {sp.IndexedBase(sp.Dummy()): power for power in powers if power.has(index) and not power.has(*names)}
    hidden = each.xreplace({square: base[index] for base, square in squares.items()})
    kernel = collected(context, normalise(sp.Product(hidden, limits), context.known), about)
    parts = (part for part in kernel.atoms(sp.Indexed) if part.base in squares)
    return kernel.xreplace({part: squares[part.base].xreplace({index: part.indices[0]}) for part in parts})


def collected(context: Context, expr: sp.Expr, about: Sequence[sp.Basic], complete: bool = False) -> sp.Expr:
    """The factors that hold the variables, with like bases joined, and any square completed if asked."""
    x, names = about[0], list(map(name_of, about))
    parts = [part for part in factors_of(exact(plain(expr))) if part.has(*names)]
    gates = [part for part in parts if isinstance(part, Indicator)]
    body = sp.Mul(*(part for part in parts if part not in gates))
    if len(about) == 1 and not isinstance(x, sp.IndexedBase) and not any(s.has(*names) for s in body.atoms(*SERIES)):
        kernel = read(context, body, x)
        if not (kernel.of_kind("quadratic") or kernel.of_kind("gamma")):
            return sp.Mul(kernel.completed()[1] if complete else kernel.shape(), *gates)
    return sp.Mul(sp.powsimp(body, combine="exp"), *gates)


def read(context: Context, expr: sp.Expr, x: sp.Basic) -> Kernel:
    return Kernel(exact(plain(expr)), x, context.model.support(x)._replace(points=()), context.known)


def product_of(factors: Iterable[Factor]) -> sp.Expr:
    return sp.Mul(*(exact(plain(part.observed)) for part in factors))


class BayesRule:
    """The density of some unknowns given other variables, among which must be their parents and children."""

    def __init__(self, context: Context, about: Sequence[sp.Basic], given: Sequence[sp.Basic]) -> None:
        self.context, self.about, self.given = context, tuple(about), tuple(given)
        self.x = about[0]
        children = context.children(about, given)
        if isinstance(self.x, sp.Indexed):
            children = [child[self.x.indices] if context.model.is_plate(child) else child for child in children]
        self.likelihoods = [factor(context, child, about) for child in children]
        gated = any(isinstance(piece, Indicator) for piece in factors_of(product_of(self.likelihoods)))
        self.fenced = gated and not context.model.support(self.x).discrete  # the data narrow the prior's range
        self.priors = [factor(context, variable, about, self.fenced) for variable in about]
        self.sides = {"prior": self.priors, "likelihood": self.likelihoods}
        self.is_normalised = all(has_constant(context, variable) for variable in about)
        self.has_products = any(isinstance(part.term, sp.Product) for part in self.likelihoods)
        self.start = Marked(Probability(about, given), "posterior")

    def row(self, form: str) -> sp.Expr:
        """All the factors in one of the forms that a Factor has, each in its colour."""
        return beside(*(coloured(getattr(part, form), role) for role, parts in self.sides.items() for part in parts))

    def density_steps(self) -> Draft:
        draft = self.context.draft(self.start)
        several = self.has_products or len(self.likelihoods) > 1
        draft.scale(self.row("term"), "Bayes' rule" + ", independent observations" * several)
        relation = Relation.EQUAL if self.is_normalised else Relation.PROPORTIONAL
        draft.offer(self.row("density"), "write out the densities", relation=relation)
        return draft

    def kernel_steps(self) -> Draft:
        draft = self.density_steps()
        draft.scale(self.row("kernel"), "multiply out, " * self.has_products + "drop constants")
        has_data = any(part.kernel != self.context.with_data(part.kernel) for part in self.likelihoods)
        draft.scale(self.row("observed"), "put in the data" if has_data else "complete the square")
        return draft
