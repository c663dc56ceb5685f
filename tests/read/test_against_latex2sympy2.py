r"""Random plain formulas, each read whole by latex2sympy2 and by our reader, must have the same values.

Left out, since latex2sympy2 misreads them or means something else by them:
- `\log` without a base, which it takes to base 10, and the letters d, e, E and I, which are not variables to it;
- a letter, or a power of one, before a bracket, which it often takes for a call, as in `x^2 (a)`;
- `x!^2`, whose power it drops.

Left out, since people mean two things by them and we refuse to choose: a product after a slash (`a/b c`), a function
without brackets (`\ln a b`), a power on its bracket (`\ln(x)^2`), and a mixed number (`2\frac{1}{2}`).
"""

import cmath
import random
import re
from itertools import pairwise

import pytest
import sympy as sp
from latex2sympy2 import latex2sympy

from symbayes.read.problem.formula import read_latex

LETTERS = ["a", "b", "n", "x", "y", r"\alpha", r"\beta", r"\theta", r"\lambda", r"\sigma", r"\mu"]
NUMBERS = ["2", "3", "10", "0.5", "1.25"]
# Each # is a letter, or a sum or a product of two. latex2sympy2 is slow over each new shape, and ten times as slow over
# powers and functions, so the formulas are shallow and few have one of those.
FACTORS = [r"\frac{#}{#}", r"\frac{\sqrt{#}}{2}", r"\sqrt[3]{#}", "(#)", "[#]", r"\left(#\right)", "n!", "(#)!"]
SLOW_FACTORS = ["x^{#}", "(#)^2", r"a^\beta", "e^{-x}", r"\exp(#)", r"\ln(#)", r"\log_2(x)"]
OPERATORS = [" + ", " - ", " ", " ", r" \cdot ", r" \times -", " / "]


def random_inner(rng):
    return rng.choice([" + ", " - ", " "]).join(rng.sample(LETTERS, rng.randint(1, 2)))


def random_formula(rng, shapes):
    """One factor of these shapes among some letters and numbers."""
    shaped = re.sub("#", lambda _: random_inner(rng), rng.choice(shapes))
    factors = [shaped, *rng.choices(LETTERS + NUMBERS, k=rng.choice([0, 1, 1, 1, 2]))]
    rng.shuffle(factors)
    text, operator = rng.choice(["", "", "-"]) + factors[0], ""
    for before, factor in pairwise(factors):
        may_touch = operator != " / " and factor not in NUMBERS and not could_be_a_call(before, factor)
        operator = rng.choice([option for option in OPERATORS if may_touch or option != " "])
        text += operator + factor
    return text


def could_be_a_call(before, factor):
    return factor.startswith(("(", "[", r"\left")) and (before in LETTERS or "^" in before)


def value(expr, point):
    return complex(expr.xreplace({symbol: point[symbol.name] for symbol in expr.free_symbols}).evalf(20))


@pytest.mark.parametrize("seed", range(200))
def test_both_readings_have_the_same_value(seed):
    rng = random.Random(seed)
    formula = random_formula(rng, SLOW_FACTORS if seed % 8 == 0 else FACTORS)
    ours, theirs = read_latex(formula).expr, latex2sympy(formula)
    for _ in range(2):
        point = {letter.lstrip("\\"): sp.Float(rng.uniform(0.5, 2), 30) for letter in LETTERS}
        assert cmath.isclose(value(ours, point), value(theirs, point), rel_tol=1e-9, abs_tol=1e-12), formula
