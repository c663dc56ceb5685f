"""A user's own proof."""

from fractions import Fraction

import pytest
import sympy as sp

from symbayes.errors import ReadError
from symbayes.families import Beta
from symbayes.prove import FalseStepError, Proof
from symbayes.solve import posterior
from symbayes.terms.probability import Conditional, Independent
from symbayes.terms.probability import Expectation as E
from symbayes.terms.probability import Probability as P
from symbayes.terms.probability import Variance as Var

X, Y, theta, x, n = sp.symbols("X Y theta x n")


def test_a_false_step_raises_with_a_table_that_refutes_it_and_is_not_added():
    proof = Proof(E(X**2), random=[X])
    with pytest.raises(FalseStepError) as raised:
        proof.equals(E(X) ** 2)
    _, *rows = raised.value.counterexample.table
    rows = [tuple(map(Fraction, row)) for row in rows]
    assert sum(value**2 * weight for value, weight in rows) != sum(value * weight for value, weight in rows) ** 2
    assert proof.steps == ()


def test_independence_must_be_stated():
    with pytest.raises(FalseStepError):
        Proof(Var(X + Y), random=[X, Y]).equals(Var(X) + Var(Y))
    proof = Proof(Var(X + Y), assume=[Independent(X, Y)]).equals(Var(X) + Var(Y), "independence")
    assert "X ⊥ Y" in str(proof)
    assert "independence" in proof.latex()


def test_ranges_and_definitions_are_used():
    with pytest.raises(FalseStepError):
        Proof(sp.sqrt(n**2), assume=[n < 0]).equals(n)
    assert Proof(sp.sqrt(n**2), assume=[n > 0], where={x: n + 1}).equals(x - 1).last == x - 1


def test_a_proof_on_a_model():
    model = posterior("theta ~ Beta(2, 2)", "x ~ Binomial(3, theta)", {"x": 2})
    proof = Proof(P(theta, x), model).proportional(theta**3 * (1 - theta) ** 2)
    assert "Binomial(3, θ)" in str(proof)
    assert Proof(Conditional(theta, x), model).step("~", Beta(4, 3)).steps[0].verdict.holds
    assert Proof(E(theta, x), model).equals(Fraction(4, 7)).step("≈", 0.571).steps[1].verdict.holds
    with pytest.raises(FalseStepError):
        Proof(E(theta, x), model).step("≈", 0.572)


@pytest.mark.parametrize("mistake", [lambda p: p.equals("__import__('os')"), lambda p: p.step("=>", x)])
def test_text_is_never_taken_for_a_formula(mistake):
    with pytest.raises(ReadError):
        mistake(Proof(x))
