"""From the kernel of one unknown to its named posterior, or to its full conditional."""

from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp

from symbayes.algebra.equality import equal
from symbayes.algebra.simplify import tidy
from symbayes.algebra.statistics import LINEAR, SQUARE, Statistic
from symbayes.calculus.integration import closed_form
from symbayes.derivation.blocks import Block
from symbayes.errors import SymbayesError
from symbayes.families import Affine, Discrete, Distribution, Mixture, Normal, Truncated
from symbayes.families.writing import beside, decay, minus, over, power
from symbayes.infer.naming import named
from symbayes.prove.factors import BayesRule, collected, kernel_of, product_of, range_indicators
from symbayes.prove.statements import convention, described, distributed, extent
from symbayes.prove.worksheet import Blocks, Draft, Worksheet
from symbayes.prove.writing import added, and_list, filled_in, is_concise, is_plain, less, phrase, say, varying
from symbayes.terms.notation import Marked, plain
from symbayes.terms.probability import NamedDensity
from symbayes.terms.relations import Relation
from symbayes.terms.series import SERIES

_LETTERS = (("a", "r", "u"), ("b", "s", "v"), ("c", "w"))


class _Fit(NamedTuple):
    """The likelihood averaged over one component of a mixture, and what the data make of that component."""

    integral: sp.Expr
    value: sp.Expr
    updated: Distribution


def as_member(sheet: Worksheet, x: sp.Basic, family: type[Distribution]) -> Distribution:
    """The prior of `x`, as a member of this family if it is one: Uniform(0, 1) is Beta(1, 1)."""
    prior = sheet.model.required(x).distribution
    if not prior.proper or prior.vectors or isinstance(prior, family):
        return prior
    found = named(plain(prior.shape(x)), x, prior.support, sheet.known, prefer=family).value
    return found if type(found) is family else prior


class Update(BayesRule):
    def blocks(self) -> Blocks:
        """The whole derivation."""
        sheet, draft = self.sheet, self.steps()
        posterior = sheet.distribution(self.x, self.given)
        if isinstance(posterior, Mixture):
            return (*draft.display(), *self._mixture(posterior))
        if isinstance(posterior, Normal):
            return self._normal(draft, posterior)
        if posterior is not None and posterior.family and not isinstance(posterior, Truncated | Affine | Discrete):
            return self._member(draft, posterior)
        self._collect(draft, self._kernel())
        support = sheet.model.support(self.x) if posterior is None else posterior.support
        within = extent(sheet, self.x, support)
        if not isinstance(posterior, Truncated | Affine):
            ending = "This holds{}. No standard family has this kernel, so it is normalised by its {}."
            return (*draft.display(), say(ending, within, "sum" if support.discrete else "integral"))
        if isinstance(posterior, Truncated):
            recognised = say("This is the kernel of {}, but only{}, so", described(posterior.args[0]), within)
        else:
            recognised = say("This is the kernel of {}, so", described(posterior))
        return (*draft.display(), recognised, *self._conclusion(posterior))

    def _kernel(self) -> sp.Expr:
        return collected(self.sheet, product_of([*self.priors, *self.likelihoods]), self.about)

    def _is_same(self, a: sp.Expr, b: sp.Expr) -> bool:
        return equal(self.sheet.with_data(a), self.sheet.with_data(b))

    def _collect(self, draft: Draft, kernel: sp.Expr) -> None:
        if is_concise(kernel, 90):
            relation = Relation.EQUAL if self._is_same(draft.last, kernel) else Relation.PROPORTIONAL
            draft.offer(Marked(self.sheet.shown(kernel), "posterior"), "collect like factors", relation=relation)

    def _conclusion(self, *forms: Distribution) -> Blocks:
        return distributed(self.sheet, self.x, self.given, *forms)

    def _member(self, draft: Draft, posterior: Distribution) -> Blocks:
        """The kernel in the family's own form, and the parameters read off it."""
        sheet, x, sums = self.sheet, self.x, self._as_sums(posterior)
        forms = [posterior] if sums is None else [sums, posterior]
        if sums is not None and posterior.has(*SERIES):  # the sums keep their squares whole, and n its name
            posterior, forms = plain(sums), [sums]
        if posterior.vectors or len(posterior.args) > len(_LETTERS):
            kernel, form = varying(posterior.written(x), [x]), sp.S.One
        else:
            letters = [sheet.fresh(*names) for names in _LETTERS[: len(posterior.args)]]
            form = varying(posterior.func(*letters).written(x), [x])
            if not all(is_plain(arg) or not arg.is_number for arg in posterior.args):
                kernel = self._kernel()
            elif any(arg.is_Add for arg in posterior.args):
                kernel = varying(posterior.written(x), [x])
            else:  # to show 18 - 1 as the a - 1 of the family
                kernel = filled_in(form, dict(zip(letters, map(sheet.shown, posterior.args), strict=True)))
        indicators = range_indicators(sheet, x, posterior.support) if self.shows_range else []
        self._collect(draft, beside(kernel, *indicators))
        recognised = say("This is the kernel {}of {}, so", () if form == 1 else (form, " "), described(posterior))
        return (*draft.display(), recognised, *self._conclusion(*forms), *self._gains(sums))

    def _as_sums(self, law: Distribution) -> Distribution | None:
        """Gamma(2 + 16, 1 + 5): the prior's parameters and what the likelihood adds, where it simply adds."""
        try:
            prior = as_member(self.sheet, self.x, type(law))
        except SymbayesError:
            return None
        if type(prior) is not type(law) or (law.vectors and not isinstance(law.args[0], sp.Tuple)):
            return None
        before, after = (d.args[0] if law.vectors else d.args for d in (prior, law))
        gains = [new - old for old, new in zip(before, after, strict=True)]
        if not law.vectors:
            powers = kernel_of(self.sheet, product_of(self.likelihoods), self.x).statistics.values()
            signed = [sp.S.Zero, *(c for each in powers for c in (each, -each))]
            gains = [next((c for c in signed if self._is_same(c, gain)), None) for gain in gains]
        if None in gains:
            return None
        pairs = (map(self.sheet.shown, pair) for pair in zip(before, gains, strict=True))
        sums = [added(*map(Marked, pair, self.sides)) for pair in pairs]
        return law.func(*([sums] if law.vectors else sums))

    def _gains(self, sums: Distribution | None) -> Iterator[Block]:
        if sums is not None and not sums.vectors and self.given == self.sheet.data:
            names = ("first parameter", "second") if sums.keywords == ("alpha", "beta") else sums.keywords
            gains = (phrase("{} to the {}", total.args[1], name) for total, name in zip(sums.args, names, strict=True))
            yield say("The data add {}.", and_list(gains), aside=True)

    def _coefficient(self, statistic: Statistic, scale: int) -> sp.Expr:
        """The coefficient of a statistic in the exponent, as the prior's share plus the likelihood's."""
        kernels = {role: kernel_of(self.sheet, product_of(parts), self.x) for role, parts in self.sides.items()}
        shares = {role: tidy(scale * kernel.statistics.get(statistic, sp.S.Zero)) for role, kernel in kernels.items()}
        return added(*(Marked(self.sheet.shown(share), role) for role, share in shares.items() if share != 0))

    def _normal(self, draft: Draft, posterior: Normal) -> Blocks:
        """Collect the powers of the unknown, and complete the square."""
        x, sheet = self.x, self.sheet
        precision, slope = self._coefficient(SQUARE, -2), self._coefficient(LINEAR, 1)
        quadratic = added(beside(precision, x**2), less(beside(sp.Integer(2), slope, x)) if slope != 0 else 0)
        draft.scale(decay(beside(sp.S.Half, quadratic)), "collect the powers of ", x)
        recognised = say("This is the kernel of {}, so", described(posterior))
        if len(sheet.unknowns) > 1 or x.is_Indexed:
            centre = over(slope, precision) if slope != 0 else sp.S.Zero
            square = decay(beside(over(precision, 2), power(added(x, less(centre) if slope != 0 else 0), 2)))
            draft.scale(Marked(square, "posterior"), "complete the square")
            form = Normal(centre, over(1, precision)) if posterior.has(sp.Indexed) else posterior
            return (*draft.display(), recognised, *self._conclusion(form))
        m, v = sheet.fresh("m_1", "c_1"), sheet.fresh("v_1", "w_1")
        mean, variance = posterior.args
        plainly = all(arg.is_number and is_plain(arg) for arg in posterior.args)
        spread = sp.sqrt(variance) if variance.is_number else None
        blocks = [*draft.display(), say("The precisions add, and each mean is weighted by its precision. Define")]
        blocks += sheet.define(v, over(1, precision), variance)
        blocks += sheet.define(m, beside(v, slope) if slope != 0 else sp.S.Zero, mean, spread)
        if not plainly:  # plain numbers read better than their names
            sheet.abbreviated[x] = Normal(m, v)
        completed = sheet.draft(self.start)
        completed.scale(Marked(decay(over(power(minus(x, m), 2), 2 * v)), "posterior"))
        blocks += [say("Completing the square gives"), *completed.display(), recognised]
        return (*blocks, *self._conclusion(Normal(m, v), *([posterior] if plainly else [])))

    def _mixture(self, law: Mixture) -> Blocks:
        """The weights get names, since their exact values are often long."""
        sheet, prior = self.sheet, self.sheet.model.required(self.x).distribution
        opening = "Each term is the kernel of a named distribution{}, and its weight is its share of the whole integral"
        blocks: list[Block] = [say(opening + ". Define", convention(law))]
        shares, size = list(law.args[0]), len(law.parts)
        paired = isinstance(prior, Mixture) and len(prior.parts) == size and len(sheet.unknowns) == 1
        fits = [fit for part in prior.args[1] if (fit := self._fit(part))] if paired else []
        if len(fits) == size:  # the components are then taken in the prior's order
            integrals = sheet.numbered("zcde", size)
            for name, fit in zip(integrals, fits, strict=True):
                blocks += sheet.define(name, fit.integral, fit.value)
            terms = [beside(sheet.shown(weight), z) for weight, z in zip(prior.args[0], integrals, strict=True)]
            shares = [over(term, added(*terms)) for term in terms]
            masses = [weight * fit.value for weight, fit in zip(prior.args[0], fits, strict=True)]
            law = Mixture([tidy(mass / sum(masses)) for mass in masses], [fit.updated for fit in fits])
        weights = sheet.numbered("wvuq", size)
        for name, share, value in zip(weights, shares, law.args[0], strict=True):
            blocks += sheet.define(name, share, value)
        sheet.abbreviated[self.x] = Mixture(weights, law.args[1])
        return (*blocks, say("Then"), *self._conclusion(sheet.abbreviated[self.x]))

    def _fit(self, component: Distribution) -> _Fit | None:
        if not component.has_moments or component.support.points:
            return None
        sheet, x, support = self.sheet, self.x, component.support
        likelihood = Marked(beside(*(part.observed for part in self.likelihoods)), "likelihood")
        body = beside(Marked(NamedDensity(x, sheet.shown(component)), "prior"), likelihood)
        joint = component.density(x) * product_of(self.likelihoods)
        if (value := closed_form(joint, x, support, sheet.known)) is None:
            return None
        return _Fit(
            sheet.over(body, x, support), value.value, named(joint, x, support, sheet.known, type(component)).value
        )
