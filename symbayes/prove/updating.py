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
from symbayes.families.naming import named
from symbayes.families.writing import beside, decay, minus, over, power
from symbayes.probability.rules.independence import name_of
from symbayes.probability.steps import Relation
from symbayes.probability.terms import Conditional, Probability
from symbayes.prove.context import Draft, Context
from symbayes.prove.statements import convention, extent, parents_of
from symbayes.prove.writing import added, coloured, decimal, filled_in, is_short, less, listed, say, varying, words
from symbayes.render.blocks import Block, Table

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
    costly = isinstance(stated, Density | Truncated) and not parents_of(context, x)
    density = beside(stated.shape(at) if costly else stated.written(at), *gates)
    term, names = Probability(x, parents_of(context, x)), [name_of(v) for v in about]
    if law.count is None:
        kernel = varying(density, names)
        return Factor(term, density, kernel, kernel)
    limits = (*x.indices, 1, context.count(law))
    kernel = collected(context, normalise(sp.Product(exact(plain(density)), limits), context.known), about)
    observed = collected(context, context.with_data(kernel), about, complete=True)
    return Factor(sp.Product(term, limits), sp.Product(density, limits), kernel, context.shown(observed) if is_short(observed, 70, 20) else kernel)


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
        fenced = any(part.kernel.has(Indicator) for part in self.likelihoods) and not context.model.support(self.x).discrete
        self.priors = [factor(context, variable, about, fenced) for variable in about]
        self.start = Marked(Probability(about, given), "posterior")

    def row(self, form: str) -> sp.Expr:
        sides = ((self.priors, "prior"), (self.likelihoods, "likelihood"))
        return beside(*(coloured(getattr(part, form), role) for parts, role in sides for part in parts))

    @property
    def is_normalised(self) -> bool:
        """Whether the priors are written out with their constants."""
        laws = (self.context.model.required(variable).distribution for variable in self.about)
        return all(law.proper and not isinstance(law, Density | Truncated) for law in laws)

    def _whole(self, parts: Sequence[Factor]) -> sp.Expr:
        return sp.Mul(*(self.context.with_data(part.observed) for part in parts))

    def kernel_steps(self) -> Draft:
        """Bayes' rule, the densities, the constants dropped and the data put in."""
        draft = self.context.draft(self.start)
        products = any(isinstance(part.term, sp.Product) for part in self.likelihoods)
        several = products or len(self.likelihoods) > 1
        draft.offer(self.row("term"), "Bayes' rule" + ", independent observations" * several, relation=PROPORTIONAL)
        draft.offer(self.row("density"), "write out the densities", relation=Relation.EQUAL if self.is_normalised else PROPORTIONAL)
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
            return (*draft.display(), say("This holds{}. No named family has such a kernel.", extent(self.x, support)))
        if isinstance(posterior, Mixture):
            return (*draft.display(), *self._mixture(posterior))
        if isinstance(posterior, Normal):
            return self._normal(draft, posterior)
        if isinstance(posterior, Truncated | Affine):
            self._collect(draft, self.kernel())
            return (*draft.display(), *self._altered(posterior))
        shown = self.context.shown(posterior)
        kernel = varying(shown.written(self.x), [self.x])
        if not shown.vectors and not any(arg.is_Add for arg in shown.args):  # to show 18 - 1 as the a - 1 of the family
            letters = {sp.Dummy(letter): arg for letter, arg in zip("abcd", shown.args, strict=False)}
            kernel = filled_in(varying(shown.func(*letters).written(self.x), [self.x]), letters)
        gates = [Indicator(c) for c in self._narrowed(posterior.support)]
        self._collect(draft, beside(kernel, *gates))
        sums = self._as_sums(posterior)
        return (*draft.display(), self._recognition(posterior), *self._conclusion(posterior, *sums), *_gains(sums))

    def _narrowed(self, support: Support) -> list[sp.Basic]:
        usual = self.context.model.support(self.x)
        fenced = any(part.kernel.has(Indicator) for part in self.priors)
        ends = zip(support[:2], usual[:2], (sp.Ge, sp.Le), strict=True)
        return [kind(self.x, self.context.shown(end), evaluate=False) for end, outer, kind in ends if end != outer or (fenced and end != 0 and not end.is_infinite)]

    def _collect(self, draft: Draft, kernel: sp.Expr) -> None:
        if is_short(kernel, 90):
            same = equal(exact(draft.last), exact(kernel), ())
            draft.offer(Marked(kernel, "posterior"), "collect like factors", relation=Relation.EQUAL if same else PROPORTIONAL)

    def _recognition(self, law: Distribution) -> Block:
        noun = "distribution" if law.discrete else "density"
        if law.vectors or len(law.args) > 3:
            return say("This is the kernel of {} {} {}, so", _article(law.name), law.name, noun)
        letters = [self.context.fresh(*names) for names in (("a", "r", "u"), ("b", "s", "v"), ("c", "w"))]
        form = varying(law.func(*letters[: len(law.args)]).written(self.x), [self.x])
        if form == 1:
            return say("This is constant on its range, so")
        return say("This has the form {} of {} {} {}{}, so", form, _article(law.name), law.name, noun, convention(law))

    def _conclusion(self, law: Distribution, *through: Distribution, where: dict | None = None) -> tuple[Block, ...]:
        draft = self.context.draft(Marked(Conditional(self.x, self.given), "posterior"), where)
        for form in (*through, self.context.shown(law)):
            draft.offer(Marked(form, "posterior"), relation=Relation.EQUAL if draft.steps else Relation.DISTRIBUTED)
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
                powers = [sp.expand(c) for c in _read(self.context, self._whole(self.likelihoods), self.x).statistics.values()]
                if not all(gain == 0 or gain in powers or -gain in powers for gain in gains):
                    return []
        except SymbayesError:
            return []
        shown = self.context.shown
        sums = [added(Marked(shown(old), "prior"), Marked(shown(gain), "likelihood")) for old, gain in zip(before, gains, strict=True)]
        return [law.func(*([sums] if law.vectors else sums))]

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
        recognised = say("This is the kernel of a Normal density{}, so", convention(posterior))
        if len(context.unknowns) > 1:
            square = decay(beside(over(precision, 2), power(added(x, less(over(slope, precision))), 2)))
            draft.offer(Marked(square, "posterior"), "complete the square", relation=PROPORTIONAL)
            return (*draft.display(), recognised, *self._conclusion(posterior))
        m, v = context.fresh("m_1", "c_1"), context.fresh("v_1", "w_1")
        where = {v: over(1, precision), m: beside(v, slope) if slope != 0 else sp.S.Zero}
        parts = []
        for name, value in zip((v, m), reversed(posterior.args), strict=True):
            part = context.draft(name, {key: exact(plain(formula)) for key, formula in where.items()})
            part.offer(where[name])
            if value.is_number:
                part.arrive(value, resolving=sp.sqrt(posterior.args[1]) if name == m and posterior.args[1].is_number else None)
            parts += part.display()
        where = {key: exact(plain(formula)) for key, formula in where.items()}
        completed = context.draft(self.start, where)
        completed.offer(Marked(decay(over(power(minus(x, m), 2), 2 * v)), "posterior"), relation=PROPORTIONAL)
        through = [Normal(m, v)]
        conclusion = self._conclusion(posterior, *through, where=where) if is_short(posterior, 12) else self._conclusion(through[0], where=where)
        return (
            *draft.display(),
            say("The precisions add, and each mean is weighted by its precision. Define"),
            *parts,
            say("Completing the square gives"),
            *completed.display(),
            recognised,
            *conclusion,
        )

    def _altered(self, law: Truncated | Affine) -> tuple[Block, ...]:
        whole, name = law.args[0], law.args[0].name
        if isinstance(law, Truncated):
            cut = extent(self.x, law.support)
            return (say("This is the kernel of {} {} distribution{}, but only{}, so", _article(name), name, convention(whole), cut), *self._conclusion(law))
        standard = over(minus(self.x, self.context.shown(law.args[1])), law.args[2])
        standard = sp.expand(exact(plain(standard))) if law.args[2] == -1 else standard
        draft = self.context.draft(Marked(Conditional(standard, self.given), "posterior"))
        draft.offer(Marked(self.context.shown(whole), "posterior"), relation=Relation.DISTRIBUTED)
        sentence = say("As a function of {} this is the kernel of {} {} distribution{}, so", standard, _article(name), name, convention(whole))
        return (sentence, *draft.display(boxed=True))

    def _mixture(self, law: Mixture) -> tuple[Block, ...]:
        """The weights get names, since their exact values are often long."""
        context, prior = self.context, self.context.laws[name_of(self.x)].distribution
        letter = next(letter for letter in "wvuq" if context.is_free(f"{letter}_1") and context.is_free(f"{letter}1"))
        names = [sp.Symbol(f"{letter}_{k + 1}") for k in range(len(law.parts))]
        where = dict(zip(names, law.args[0], strict=True))
        weights = []
        for name, weight in where.items():
            draft = context.draft(name, where)
            draft.offer(weight)
            if weight.is_number:
                draft.arrive(weight)
            weights += draft.display()
        weighted = Mixture(names, [context.shown(part) for part in law.args[1]])
        explanation = (
            "Each term is the kernel of a named distribution{}. Its weight is its share of the whole integral"
            + (", which is the prior weight times the probability of the data under that component. Define" if isinstance(prior, Mixture) else ". Define")
        )
        blocks = (say(explanation, convention(law)), *weights, say("Then"), *self._conclusion(weighted, where=where))
        if not isinstance(prior, Mixture) or len(prior.parts) != len(law.parts):
            return blocks
        header = tuple((title,) for title in ("prior component", "prior weight", "posterior component", "posterior weight"))
        rows = tuple(
            ((context.shown(old),), (context.shown(before),), (context.shown(new),), (decimal(after) if after.is_number else name,))
            for (before, old), (after, new), name in zip(prior.parts, law.parts, names, strict=True)
        )
        return (*blocks, Table(header, rows, aside=True))


def _gains(sums: list[Distribution]) -> Iterator[Block]:
    """What the data add to each parameter, in words."""
    for law in sums:
        if not law.vectors:
            names = ("the first parameter", "the second") if law.name.startswith("Beta") else (f"the {w}" for w in law.keywords)
            gains = (words("{} to {}", total.args[1], name) for total, name in zip(law.args, names, strict=False))
            yield say("The data add {}.", listed(gains), aside=True)


def _article(name: str) -> str:
    return "an" if name[0] in "AEIO" else "a"
