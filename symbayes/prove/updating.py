"""From prior and likelihood to a named posterior, or to a full conditional, by keeping track of the kernel."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sympy as sp

from symbayes.algebra.kernel import LINEAR, SQUARE, Kernel, factors_of
from symbayes.algebra.normal import equal
from symbayes.algebra.notation import Indicator, Marked, exact, plain
from symbayes.algebra.products import tidy
from symbayes.algebra.sums import SERIES, normalise
from symbayes.errors import SymbayesError
from symbayes.families import Affine, Density, Discrete, Distribution, Mixture, Normal, Support, Truncated
from symbayes.families.integration import closed_form
from symbayes.families.naming import named
from symbayes.families.writing import beside, decay, minus, over, power
from symbayes.probability.rules.independence import name_of
from symbayes.probability.steps import Relation
from symbayes.probability.terms import Conditional, NamedDensity, Probability
from symbayes.prove.context import Draft, Context
from symbayes.prove.statements import convention, described, distributed, extent, parents_of
from symbayes.prove.writing import added, coloured, filled_in, is_plain, is_reordering, is_short, less, listed, say, varying, words
from symbayes.render.blocks import Block

PROPORTIONAL = Relation.PROPORTIONAL


@dataclass(frozen=True)
class Factor:
    """One law in Bayes' rule: as a term, with its density written out, and as a kernel before and after the data."""

    term: sp.Expr
    density: sp.Expr
    kernel: sp.Expr
    observed: sp.Expr


def factor(context: Context, variable: sp.Basic, about: Sequence[sp.Basic], fenced: bool = False) -> Factor:
    """The factor that a variable's law gives. A group of components gives a product. If `fenced`, it shows its range."""
    law = context.model.required(variable)
    stated = context.laws[law.name].distribution if variable in context.laws else law.distribution
    x = law.variable
    if law.count == 1:
        return factor(context, law.name[1], about)
    value = context.facts.values.get(x) if x in context.data else None
    if isinstance(x, sp.Indexed) and x.indices == (1,) and x.base in context.data:
        value = context.with_data(x)
    at = x if not isinstance(value, sp.Expr | sp.Tuple) else context.shown(value)
    if law.distribution.vectors or isinstance(stated, Discrete):
        stated = law.distribution
    else:
        stated = context.shown(stated)
    gates = context.model.gates(law.distribution, at) if parents_of(context, x) else []
    if fenced:
        ends = zip(law.distribution.support[:2], (sp.Ge, sp.Le), strict=True)
        gates += [Indicator(kind(x, context.shown(end))) for end, kind in ends if end != 0 and not end.is_infinite]
    formula = stated.written(at) if parents_of(context, x) or _has_constant(context, x) else stated.shape(at)
    density = beside(varying(formula, [x]) if context.uses_jeffreys(x) else formula, *gates)
    term, names = Probability(x, parents_of(context, x)), [name_of(v) for v in about]
    if law.count is None:
        kernel = varying(density, names)
        return Factor(term, density, kernel, kernel)
    limits = (*x.indices, 1, context.count(law))
    each = exact(plain(density))
    # A square that is free of the variables stays whole, to give a sum of squares and not its expansion.
    squares = [p for p in each.atoms(sp.Pow) if p.exp == 2 and p.base.is_Add and p.has(x) and not p.has(*names)]
    stand_ins = {square: sp.IndexedBase(sp.Dummy("square"))[x.indices] for square in squares}
    product = normalise(sp.Product(each.xreplace(stand_ins), limits), context.known)
    kernel = collected(context, product, about)
    for square, stand_in in stand_ins.items():
        kernel = kernel.replace(lambda part, s=stand_in: part.is_Indexed and part.base == s.base, lambda part, s=square: s.xreplace({x.indices[0]: part.indices[0]}))
    observed = kernel
    if not any(name in context.unknowns and context.model.is_plate(name) for name in (law.name, *context.parents(law.name))):
        filled = collected(context, context.with_data(kernel), about, complete=True)
        observed = context.shown(filled) if is_short(filled, 70, 20) else kernel
    return Factor(sp.Product(term, limits), sp.Product(density, limits), kernel, observed)


def _has_constant(context: Context, x: sp.Basic) -> bool:
    law = context.model.required(x).distribution
    return not isinstance(law, Density | Truncated) and law.proper and not context.uses_jeffreys(x)


def collected(context: Context, expr: sp.Expr, about: Sequence[sp.Basic], complete: bool = False) -> sp.Expr:
    """The factors that hold the variables, with like bases joined and the indicators last."""
    names = [name_of(variable) for variable in about]
    parts = [part for part in factors_of(exact(plain(expr))) if part.has(*names)]
    gates = [part for part in parts if isinstance(part, Indicator)]
    body = sp.Mul(*(part for part in parts if part not in gates))
    if len(about) == 1 and not isinstance(about[0], sp.IndexedBase) and not any(s.has(*names) for s in body.atoms(*SERIES)):
        read = _read(context, body, about[0])
        simple = not read.of_kind("quadratic") and not read.of_kind("gamma")
        body = (read.completed()[1] if complete else read.shape()) if simple else sp.powsimp(body, combine="exp")
    else:
        body = sp.powsimp(body, combine="exp")
    return sp.Mul(body, *gates)


def _read(context: Context, expr: sp.Expr, x: sp.Basic) -> Kernel:
    return Kernel(exact(plain(expr)), x, context.model.support(x)._replace(points=()), context.known)


def as_member(context: Context, x: sp.Basic, family: type[Distribution]) -> Distribution:
    """The prior of `x`, as a member of this family if it is one: Uniform(0, 1) is Beta(1, 1)."""
    prior = context.model.required(x).distribution
    if not prior.proper or isinstance(prior, family):
        return prior
    found = named(plain(prior.shape(x)), x, prior.support, context.known, prefer=family)
    return found if type(found) is family else prior


class Update:
    """The distribution of some unknowns given the variables `given`, which must hold their parents and children."""

    def __init__(self, context: Context, about: Sequence[sp.Basic], given: Sequence[sp.Basic]) -> None:
        self.context, self.about, self.given = context, tuple(about), tuple(given)
        self.x = about[0]
        children = context.children(about, given)
        if isinstance(self.x, sp.Indexed):
            children = [child[self.x.indices] if context.model.is_plate(child) else child for child in children]
        self.likelihoods = [factor(context, child, about) for child in children]
        fenced = _has_gate(self.likelihoods) and not context.model.support(self.x).discrete
        self.priors = [factor(context, variable, about, fenced) for variable in about]
        self.start = Marked(Probability(about, given), "posterior")

    def row(self, form: str) -> sp.Expr:
        sides = ((self.priors, "prior"), (self.likelihoods, "likelihood"))
        return beside(*(coloured(getattr(part, form), role) for parts, role in sides for part in parts))

    @property
    def is_normalised(self) -> bool:
        """Whether the priors are written out with their constants."""
        return all(_has_constant(self.context, variable) for variable in self.about)

    def _whole(self, parts: Sequence[Factor]) -> sp.Expr:
        return sp.Mul(*(exact(plain(part.observed)) for part in parts))

    def density_steps(self) -> Draft:
        """Bayes' rule, and the densities written out."""
        draft = self.context.draft(self.start)
        several = len(self.likelihoods) > 1 or any(isinstance(part.term, sp.Product) for part in self.likelihoods)
        draft.offer(self.row("term"), "Bayes' rule" + ", independent observations" * several, relation=PROPORTIONAL)
        draft.offer(self.row("density"), "write out the densities", relation=Relation.EQUAL if self.is_normalised else PROPORTIONAL)
        return draft

    def kernel_steps(self) -> Draft:
        """Those steps, then the constants dropped and the data put in."""
        draft = self.density_steps()
        products = any(isinstance(part.term, sp.Product) for part in self.likelihoods)
        draft.offer(self.row("kernel"), "multiply out, drop constants" if products else "drop constants", relation=PROPORTIONAL)
        reason = "put in the data" if any(p.kernel != self.context.with_data(p.kernel) for p in self.likelihoods) else "complete the square"
        draft.offer(self.row("observed"), reason, relation=PROPORTIONAL)
        return draft

    def kernel(self) -> sp.Expr:
        return collected(self.context, self._whole([*self.priors, *self.likelihoods]), self.about)

    def blocks(self, posterior: Distribution | None) -> tuple[Block, ...]:
        """The whole derivation, for one unknown whose distribution is `posterior`."""
        draft = self.kernel_steps()
        if posterior is None or posterior.family is None or isinstance(posterior, Discrete):
            self._collect(draft, self.kernel())
            support = self.context.model.support(self.x) if posterior is None else posterior.support
            return (*draft.display(), say("This holds{}. No named family has such a kernel.", extent(self.x, support, self.context.shown)))
        if isinstance(posterior, Mixture):
            return (*draft.display(), *self._mixture(posterior))
        if isinstance(posterior, Normal):
            return self._normal(draft, posterior)
        if isinstance(posterior, Truncated | Affine):
            self._collect(draft, self.kernel())
            return (*draft.display(), *self._altered(posterior))
        sums = self._as_sums(posterior)
        if sums and posterior.has(*SERIES):  # the sums keep their squares whole, and n its name
            posterior = plain(sums[0])
        shown = self.context.shown(posterior)
        kernel = varying(shown.written(self.x), [self.x])
        if not shown.vectors and not any(arg.is_Add for arg in shown.args):  # to show 18 - 1 as the a - 1 of the family
            letters = {sp.Dummy(letter): arg for letter, arg in zip("abcd", shown.args, strict=False)}
            kernel = filled_in(varying(shown.func(*letters).written(self.x), [self.x]), letters)
        gates = [Indicator(c) for c in self._narrowed(posterior.support)]
        self._collect(draft, beside(kernel, *gates))
        forms = sums if sums and posterior.has(*SERIES) else [*sums, posterior]
        return (*draft.display(), self._recognition(posterior), *self._conclusion(*forms), *_gains(sums, self.given != self.context.data))

    def _narrowed(self, support: Support) -> list[sp.Basic]:
        usual = self.context.model.support(self.x)
        fenced = _has_gate(self.priors)
        ends = zip(support[:2], usual[:2], (sp.Ge, sp.Le), strict=True)
        return [kind(self.x, self.context.shown(end), evaluate=False) for end, outer, kind in ends if end != outer or (fenced and end != 0 and not end.is_infinite)]

    def _collect(self, draft: Draft, kernel: sp.Expr) -> None:
        if is_short(kernel, 90):
            same = self._is_same(draft.last, kernel)
            draft.offer(Marked(self.context.shown(kernel), "posterior"), "collect like factors", relation=Relation.EQUAL if same else PROPORTIONAL)

    def _recognition(self, law: Distribution) -> Block:
        if law.vectors or len(law.args) > 3:
            return say("This is the kernel of {}, so", described(law))
        letters = [self.context.fresh(*names) for names in (("a", "r", "u"), ("b", "s", "v"), ("c", "w"))]
        form = varying(law.func(*letters[: len(law.args)]).written(self.x), [self.x])
        if form == 1:
            return say("This is constant on its range, so")
        return say("This is the kernel {} of {}, so", form, described(law))

    def _conclusion(self, *forms: Distribution) -> tuple[Block, ...]:
        draft = self.context.draft(Marked(Conditional(self.x, self.given), "posterior"))
        for form in forms:
            relation = Relation.EQUAL if draft.steps else Relation.DISTRIBUTED
            if not (draft.steps and is_reordering(form, draft.last)):
                draft.offer(Marked(self.context.shown(form), "posterior"), relation=relation)
        return draft.display(boxed=True)

    def _as_sums(self, law: Distribution) -> list[Distribution]:
        """Gamma(2 + 16, 1 + 5): the prior's parameters and what the likelihood adds, where it simply adds."""
        prior = self.context.model.required(self.x).distribution
        try:
            if type(prior) is not type(law) and not law.vectors:
                prior = as_member(self.context, self.x, type(law))
            if type(prior) is not type(law) or (law.vectors and not isinstance(law.args[0], sp.Tuple)):
                return []
            before, after = (list(d.args[0]) if isinstance(d.args[0], sp.Tuple) else d.args for d in (prior, law))
            gains = [sp.expand(new - old) for old, new in zip(before, after, strict=True)]
            if not law.vectors:
                powers = _read(self.context, self._whole(self.likelihoods), self.x).statistics.values()
                signed = [sp.S.Zero, *(c for power in powers for c in (power, -power))]
                gains = [next((c for c in signed if self._is_same(c, gain)), None) for gain in gains]
                if None in gains:
                    return []
        except SymbayesError:
            return []
        shown = self.context.shown
        sums = [added(Marked(shown(old), "prior"), Marked(shown(gain), "likelihood")) for old, gain in zip(before, gains, strict=True)]
        return [law.func(*([sums] if law.vectors else sums))]

    def _is_same(self, a: sp.Expr, b: sp.Expr) -> bool:
        return equal(self.context.with_data(a), self.context.with_data(b))

    def _normal(self, draft: Draft, posterior: Normal) -> tuple[Block, ...]:
        """Collect the powers of the unknown, and complete the square."""
        x, context = self.x, self.context
        reads = [(_read(context, self._whole(parts), x), role) for parts, role in ((self.priors, "prior"), (self.likelihoods, "likelihood"))]

        def coefficient(statistic: object, scale: int) -> sp.Expr:
            found = ((tidy(scale * read.statistics.get(statistic, sp.S.Zero)), role) for read, role in reads)
            return added(*(Marked(context.shown(value), role) for value, role in found if value != 0))

        precision, slope = coefficient(SQUARE, -2), coefficient(LINEAR, 1)
        quadratic = added(beside(precision, x**2), less(beside(sp.Integer(2), slope, x)) if slope != 0 else 0)
        draft.offer(decay(beside(sp.S.Half, quadratic)), *words("collect the powers of {}", x), relation=PROPORTIONAL)
        recognised = say("This is the kernel of {}, so", described(posterior))
        if len(context.unknowns) > 1:
            square = decay(beside(over(precision, 2), power(added(x, less(over(slope, precision))), 2)))
            draft.offer(Marked(square, "posterior"), "complete the square", relation=PROPORTIONAL)
            form = Normal(over(slope, precision), over(1, precision)) if posterior.has(sp.Indexed) else posterior
            return (*draft.display(), recognised, *self._conclusion(form))
        m, v = context.fresh("m_1", "c_1"), context.fresh("v_1", "w_1")
        where = {v: over(1, precision), m: beside(v, slope) if slope != 0 else sp.S.Zero}
        context.abbreviate(x, Normal(m, v), where)
        parts: list[Block] = []
        for name, value in zip((v, m), reversed(posterior.args), strict=True):
            part = context.draft(name)
            part.offer(where[name])
            if value.is_number:
                part.arrive(value, resolving=sp.sqrt(posterior.args[1]) if name == m and posterior.args[1].is_number else None)
            parts += part.display()
        completed = context.draft(self.start)
        completed.offer(Marked(decay(over(power(minus(x, m), 2), 2 * v)), "posterior"), relation=PROPORTIONAL)
        forms = [Normal(m, v)]
        if all(arg.is_number and is_plain(arg) for arg in posterior.args):
            forms.append(posterior)
            del context.abbreviated[x]  # plain numbers read better than their names
        return (
            *draft.display(),
            say("The precisions add, and each mean is weighted by its precision. Define"),
            *parts,
            say("Completing the square gives"),
            *completed.display(),
            recognised,
            *self._conclusion(*forms),
        )

    def _altered(self, law: Truncated | Affine) -> tuple[Block, ...]:
        if isinstance(law, Affine):
            return (say("This is the kernel of {}, so", described(law)), *distributed(self.context, self.x, self.given, law))
        sentence = say("This is the kernel of {}, but only{}, so", described(law.args[0]), extent(self.x, law.support, self.context.shown))
        return (sentence, *self._conclusion(law))

    def _mixture(self, law: Mixture) -> tuple[Block, ...]:
        """The weights get names, since their exact values are often long."""
        context, prior = self.context, self.context.model.required(self.x).distribution
        weights, integrals = (context.numbered(letters, len(law.parts)) for letters in ("wvuq", "zcde"))
        where: dict[sp.Basic, sp.Basic] = dict(zip(weights, law.args[0], strict=True))
        blocks: list[Block] = [say("Each term is the kernel of a named distribution{}, and its weight is its share of the whole integral.", convention(law))]
        likelihood = beside(*(part.observed for part in self.likelihoods))
        paired = isinstance(prior, Mixture) and len(prior.parts) == len(law.parts) and len(context.unknowns) == 1
        found = [self._fit(part, likelihood) for part in prior.args[1]] if paired else [None]
        shares = list(law.args[0])
        if None not in found:
            where |= dict(zip(integrals, (value for _, value in found), strict=True))
            terms = [beside(context.shown(weight), z) for weight, z in zip(prior.args[0], integrals, strict=True)]
            shares = [over(term, added(*terms)) for term in terms]
        weighted = Mixture(weights, law.args[1])
        context.abbreviate(self.x, weighted, where)
        definitions = [*zip(integrals, found, strict=True)] if None not in found else []
        definitions += zip(weights, zip(shares, law.args[0], strict=True), strict=True)
        blocks.append(say("Define"))
        for name, (formula, value) in definitions:
            draft = context.draft(name)
            if not (formula.is_number and not formula.has(sp.Integral) and not is_short(formula)):
                draft.offer(formula)
            if value.is_number or formula.has(sp.Integral):
                draft.arrive(value)
            blocks += draft.display()
        return (*blocks, say("Then"), *self._conclusion(weighted))

    def _fit(self, component: Distribution, likelihood: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
        """The likelihood averaged over one component of the prior, as an integral and as its value."""
        if not component.has_moments or component.support.points:
            return None
        context, support = self.context, component.support
        body = beside(Marked(NamedDensity(self.x, context.shown(component)), "prior"), Marked(likelihood, "likelihood"))
        value = closed_form(component.density(self.x) * exact(plain(likelihood)), self.x, support, context.known)
        return None if value is None else (context.over(body, self.x, support), value)


def _has_gate(parts: Sequence[Factor]) -> bool:
    return any(isinstance(piece, Indicator) for part in parts for piece in factors_of(plain(part.kernel)))


def _gains(sums: list[Distribution], conditional: bool) -> Iterator[Block]:
    """What the data add to each parameter, in words."""
    for law in sums:
        if not (law.vectors or conditional):
            names = ("the first parameter", "the second") if law.name.startswith("Beta") else (f"the {w}" for w in law.keywords)
            gains = (words("{} to {}", total.args[1], name) for total, name in zip(law.args, names, strict=False))
            yield say("The data add {}.", listed(gains), aside=True)
