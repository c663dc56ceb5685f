"""What is printed must mean what was meant: random formulas are printed, read back and evaluated."""

import random

import pytest
import sympy as sp

from symbayes.read.problem.formula import read_latex
from symbayes.render.formula import latex
from symbayes.terms.notation import Labelled, Marked, exact, plain

POINT = {
    sp.Symbol(name): sp.Rational(k + 2, 7)
    for k, name in enumerate(["theta", "alpha_0", "ybar", "sigma2", "n", "p", "x"])
}


def formula(rng, depth, evaluate):
    if depth == 0:
        return rng.choice([*POINT, *map(sp.Rational, ["2", "-1", "-3", "1", "1/2", "-2/3", "10"])])
    a, b, c = (formula(rng, rng.randrange(depth), evaluate) for _ in range(3))
    positive = sp.Add(rng.choice([*POINT]), sp.Pow(a, 2, evaluate=evaluate), evaluate=evaluate)
    function, *args = rng.choice(
        [
            (sp.Add, a, b),
            (sp.Add, a, sp.Mul(-1, b, evaluate=evaluate), c),
            (sp.Mul, a, b),
            (sp.Mul, a, b, c),
            (sp.Mul, b, sp.Pow(positive, -1, evaluate=evaluate), c),
            (sp.Pow, positive, sp.Rational(rng.choice(["-1", "-2", "1/2", "-1/2", "-3/2"]))),
            (sp.Pow, rng.choice([*POINT]), a),
            (sp.exp, a),
            (sp.log, positive),
        ]
    )
    built = function(*args, evaluate=evaluate)
    return built if evaluate else rng.choice([built, built, Marked(built, "prior"), Labelled(built, "a part")])


def value(expr):
    sigma = {sp.Symbol("sigma"): sp.sqrt(POINT[sp.Symbol("sigma2")])}
    return exact(plain(expr)).xreplace(POINT | sigma).evalf(30)


@pytest.mark.parametrize("evaluate", [True, False], ids=["evaluated", "as written"])
def test_printing_and_reading_back_keeps_the_value(evaluate):
    rng = random.Random(1)
    for _ in range(150):
        expr = formula(rng, 3, evaluate)
        meant, read = value(expr), value(read_latex(latex(expr)).expr)
        assert abs(read - meant) <= 1e-12 * abs(meant) + 1e-20, latex(expr)
