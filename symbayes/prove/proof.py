"""A user's own proof: which of its symbols are random, and how it prints with its assumptions."""

from collections.abc import Iterable, Iterator, Mapping

import sympy as sp
from sympy.logic.boolalg import Boolean

from symbayes.context.context import Context, declared_random, values_of
from symbayes.derivation.blocks import Block, Display, Paragraph, Section
from symbayes.derivation.steps import Words
from symbayes.errors import ReadError
from symbayes.prove.calculation import Calculation, as_expression
from symbayes.prove.statements import the_model
from symbayes.prove.worksheet import Worksheet, facts_of, problem_of
from symbayes.prove.writing import and_list, equality, phrase
from symbayes.render.derivation import Derivation
from symbayes.render.formula import text
from symbayes.terms.probability import Covariance, Independent, Summary
from symbayes.terms.symbols import name_of, unknowns
from symbayes.verify.abstract import random_variables
from symbayes.verify.resolve import resolver_for


class Proof(Calculation):
    """A chain of verified steps from one expression.

    `random` names the random variables, and other symbols are constants; one whose own moment is taken has to be
    named in `constant`. `assume` holds ranges such as `n > 0` and
    `Independent` statements, and `where` gives symbols their definitions. `model` is a posterior, a solution or a
    problem, whose distributions and data the steps may use. A false step raises `FalseStepError`, one that cannot be
    decided raises `UndecidedError`, and neither is added.

    >>> import symbayes as sb
    >>> from sympy import symbols
    >>> X, Y = symbols("X Y")
    >>> proof = sb.Proof(sb.Expectation(X * Y), random=[X, Y])
    >>> proof = proof.equals(sb.Expectation(sb.Expectation(X * Y, given=Y)), "iterated expectations")
    >>> proof = proof.equals(sb.Expectation(Y * sb.Expectation(X, given=Y)), "take out what is known")
    >>> [str(step.verdict.status) for step in proof.steps]
    ['proved', 'proved']
    """

    def __init__(
        self,
        start: sp.Basic,
        model: object = None,
        *,
        random: Iterable[sp.Basic] = (),
        constant: Iterable[sp.Basic] = (),
        assume: Iterable[Boolean | Independent] = (),
        where: Mapping[sp.Basic, sp.Basic] | None = None,
        title: str = "Proof",
    ) -> None:
        assume, values = tuple(assume), {name: as_expression(value) for name, value in (where or {}).items()}
        self._model = None if model is None or isinstance(model, Context) else problem_of(model)
        independences = tuple(item for item in assume if isinstance(item, Independent))
        named = (part for statement in independences for side in statement.args for part in side)
        self._constants = frozenset(map(name_of, constant))
        variables = frozenset(map(name_of, random)).union(*map(_named_by, named)) - values.keys()
        own = (*values_of(values), *declared_random(variables), *assume)
        self._own = Context.of(*own)
        super().__init__(start, facts_of(self._model or model).adding(*own))
        self.title = title

    def _facts_for(self, expression: sp.Basic) -> Context:
        """The facts with the variables that a bar or a probability names, which are random in every step."""
        rows = sp.Tuple(self.start, *(step.expression for step in self.steps))
        fresh = random_variables([rows, expression], self.facts) - self.facts.variables - self.facts.values.keys()
        fresh -= {name for law in self.facts.laws for name in unknowns(law.distribution)}
        if late := sorted(fresh & (self._constants | (unknowns(rows) if self.steps else set())), key=str):
            raise ReadError(f"{late[0]} has been taken for a constant, and is now used as random; name it in random")
        facts = self.facts.adding(*declared_random(fresh))
        stated = sp.Tuple(*(law.distribution for law in facts.laws), *facts.values)
        for moment in sp.Tuple(rows, expression, *facts.values.values()).atoms(Summary, Covariance):
            for quantity in moment.args[:-1]:
                inside = unknowns(resolver_for(facts).defined(quantity))
                if not inside & facts.variables and (silent := inside - self._constants - unknowns(stated)):
                    cause = f"nothing says that {min(map(str, silent))} is random in {text(moment)}"
                    raise ReadError(f"{cause}; name it in random, or else in constant")
        return facts

    @property
    def derivation(self) -> Derivation:
        """The proof with its assumptions, ready to print."""
        sections = [Section("Assumptions", stated)] if (stated := tuple(self._assumptions())) else []
        return Derivation(self.title, (*sections, Section("Proof", (Display(self.chain),))))

    def _assumptions(self) -> Iterator[Block]:
        """What the proof takes for granted: a model, and the facts beyond it."""
        if self._model is not None:
            sheet, used = Worksheet(self._model), sp.Tuple(self.start, *(step.expression for step in self.steps))
            yield from the_model(sheet, filter(used.has, sheet.predictions))
        own = self._own
        sentences: Words = ()
        if random := sorted(own.random, key=sp.default_sort_key):
            kind = "are random variables" if len(random) > 1 else "is a random variable"
            sentences += phrase("Here {} {} with finite moments. ", and_list(random), kind)
        if stated := [*own.independences, *own.conditions, *(equality(*pair) for pair in own.values.items())]:
            sentences += phrase("Assume {}.", and_list(stated))
        if sentences:
            yield Paragraph(sentences)

    def latex(self) -> str:
        """A whole LaTeX document. `derivation` has the other formats and their options."""
        return self.derivation.latex()

    def __str__(self) -> str:
        return self.derivation.text()

    def _repr_markdown_(self) -> str:
        return self.derivation._repr_markdown_()


def _named_by(part: sp.Basic) -> set[sp.Basic]:
    """The variable of one side of an independence, which may be an event such as X > c."""
    return {name_of(item) for item in unknowns(part.lhs if isinstance(part, sp.Rel) else part)}
