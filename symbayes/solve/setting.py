"""A problem as a model to ask questions of, and the posterior distribution that it gives."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

import sympy as sp

from symbayes.algebra.assumptions import Assumptions
from symbayes.context.facts import Law
from symbayes.errors import LimitError, ModelError, UndecidedError
from symbayes.families import Density, Distribution, Flat, Joint, Mass, Normal, Support
from symbayes.families.vectors import Proportions
from symbayes.infer.expectation import mean
from symbayes.infer.inference import DATA, with_factors
from symbayes.infer.model import Given, Model, observing
from symbayes.infer.naming import ImpossibleError, ImproperError, require_proper
from symbayes.infer.network import Variable
from symbayes.numerics.integrals import DimensionError, as_float, is_numerical, number
from symbayes.read.problem import Problem
from symbayes.read.problem.model import Stage
from symbayes.solve import validity
from symbayes.terms.derived import Derived, Rule, derive
from symbayes.terms.notation import Indicator, Inert, plain
from symbayes.terms.relations import relation


class Setting:
    """`facts` has the laws of the predictions too, and a bare likelihood as the law of the variable `DATA`."""

    def __init__(self, problem: Problem) -> None:
        self.problem, facts = problem, problem.facts
        if problem.predictions or problem.summaries:
            spreads = [relation(sp.Ge, table["var"], 0) for table in problem.summaries.values() if "var" in table]
            facts = facts.adding(*problem.predictions, *spreads)
        self.facts = with_factors(facts, problem.factors)
        validity.check_constants(problem)
        self.model = Model(self.facts)
        if problem.observed and (counted := self._counted()):
            self.facts = self.facts.adding(*counted.values())
            self.model = Model(self.facts)
        self.data = observing([*problem.observed, DATA] if problem.factors else problem.observed)
        validity.check_model(problem, self.model, self.data)
        self.derived = self._posterior()
        self.posterior = self.derived.value

    def _counted(self) -> dict[Variable, Law]:
        """A flat prior or a formula is on the whole numbers if the likelihood allows the unknown no other value."""
        found = {}
        for law in self.problem.priors:
            x, prior, known = law.variable, law.distribution, self.model.known
            if type(prior) in (Density, Flat) and sp.Contains(x, sp.S.Integers) in self.model.requirements(x):
                support = Support(discrete=True).above(prior.support.lo, known).below(prior.support.hi, known)
                undefined = prior.shape(support.lo).has(sp.zoo) and support.lo.is_finite
                found[x] = Law(x, Mass(plain(prior.shape(x)), x, support.lo + int(bool(undefined)), support.hi))
        return found

    @cached_property
    def provisos(self) -> tuple[sp.Basic, ...]:
        return self.stated(self.derived.conditions, Assumptions())

    def stated(self, provisos: Iterable[sp.Basic], known: Assumptions) -> tuple[sp.Basic, ...]:
        """The provisos that a reader needs, which are the open ones about the problem's own symbols."""
        own = (p for p in dict.fromkeys(provisos) if p.free_symbols and not p.has(sp.Dummy, Indicator))
        return tuple(p for p in own if not self.model.free(p, self.data) and not known.holds(p))

    @cached_property
    def settled(self) -> Assumptions:
        """What is known once the posterior's own provisos are taken as true, as they are for each ask."""
        if self.provisos:
            self.model.known = self.model.known.given(*self.provisos)
        return self.model.known

    def given(self, stage: Stage) -> Given:
        if stage == "prior":
            return Given()
        return self.data if stage == "posterior" else self._plugged_in

    @cached_property
    def _plugged_in(self) -> Given:
        """The unknowns, each fixed at its posterior mean."""
        means = {}
        for unknown in self.scalars:
            own = self.model.laws[unknown].distribution
            parts = own.each(unknown.__getitem__) if own.is_vector and isinstance(own, Proportions) else [unknown]
            for part in parts:
                found = mean(self.model, part, self.data).value
                means[part] = as_float(number(found)) if is_numerical(found) and not found.free_symbols else found
                if means[part] in (sp.oo, -sp.oo, sp.nan):
                    raise ModelError(f"the posterior mean of {part} is not finite, so it cannot be plugged in")
        return Given(self.data.variables.union(self.scalars), self.data.valued, tuple(means.items()))

    @property
    def scalars(self) -> list[Variable]:
        """The unknowns that are not plates."""
        return [unknown for unknown in self.problem.unknowns if not self.model.is_plate(unknown)]

    def _posterior(self) -> Derived[Distribution]:
        unknowns = self.problem.unknowns
        with explained("posterior"):
            if self.problem.summaries:
                validity.check_sufficient(self.model.kernel(unknowns, self.data).value, self.problem, "posterior")
            if len(unknowns) > 1 or not self.scalars:
                return self._joint()
            law = self.model.distribution(unknowns[0], self.data)
            found = law.value
            validity.check_signs(self.problem, found, self.model)
            require_proper(found)
            unsure = isinstance(found, Density) and found.free_symbols and found.area.has(Inert)
            if unsure and not self.model.laws[unknowns[0]].distribution.proper:
                return law._replace(conditions=(*law.conditions, relation(sp.Lt, found.area, sp.oo)))
            return law

    def _joint(self) -> Derived[Distribution]:
        """Take off the unknowns one at a time, each given the rest, starting with those that have a name."""
        model, left, is_whole = self.model, self.scalars, len(self.scalars) == len(self.problem.unknowns)
        chain: dict[Variable, Derived[Distribution]] = {}
        try:
            while left:
                options = {v: model.distribution(v, self.data.also(set(left) - {v})) for v in reversed(left)}
                last = max(options, key=lambda v: (isinstance(law := options[v].value, Normal), law.family is not None))
                chain = {last: options[last], **chain}
                left = [variable for variable in left if variable != last]
            proper = all(law.distribution.proper for law in self.problem.priors)
            for part in (law.value for law in chain.values()):
                if not proper or part.family is not None or not (part.free_symbols or part.has(Inert)):
                    require_proper(part)
        except UndecidedError:
            is_whole = False
        if not is_whole:
            return derive(Joint(self.problem.unknowns, ()), Rule.GIVEN, *chain.values())
        return derive(Joint(list(chain), [law.value for law in chain.values()]), Rule.PRODUCT, *chain.values())

    def conditional(self, variable: Variable, stage: Stage = "posterior") -> Derived[Distribution]:
        """The distribution of an unknown, or of one component of it, given all the others."""
        variable = self.model.laws[variable].variable if variable in self.model.laws else variable
        others = [unknown for unknown in self.problem.unknowns if unknown != variable]
        if variable not in self.problem.unknowns and not self.model.is_row(variable):
            raise ModelError(f"{variable} is not one of the unknowns")
        return self.model.distribution(variable, self.given(stage).also(others))


@contextmanager
def explained(stage: Stage) -> Iterator[None]:
    """Say which distribution an error is about, and where to turn when an integral has too many dimensions."""
    try:
        yield
    except ImproperError as error:
        raise ModelError(f"the {'prior' if stage == 'prior' else 'posterior'} is improper: {error}") from None
    except ImpossibleError as error:
        cause = f"prior times likelihood is zero at every value of {error.variable}"
        raise ModelError(f"the data are impossible under this prior: {cause}") from None
    except DimensionError as error:
        advice = "give the full conditionals, from conditional(...), to a sampler such as Stan, PyMC or JAGS"
        raise LimitError(f"{error}; {advice}") from None
