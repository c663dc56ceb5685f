"""What a formula means alike in Python's syntax and in LaTeX: letters, the index of observations, and functions."""

import unicodedata
from collections.abc import Callable

import sympy as sp

from symbayes.terms.building import build

INDEX, COUNT = sp.symbols("i n")

# Each takes one argument, and is applied with `build`.
ELEMENTARY: dict[str, Callable[[sp.Expr], sp.Expr]] = {
    **{name: getattr(sp, name) for name in ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "erfc")},
    "ln": sp.log,
    "abs": sp.Abs,
    "sqrt": lambda x: build(sp.Pow, x, sp.S.Half),
    "logit": lambda p: sp.log(p / (1 - p)),
    "expit": lambda x: 1 / (1 + build(sp.exp, -x)),
}


def greek_name(letter: str) -> str:
    name = unicodedata.name(letter, "?").split()[-1].lower().replace("lamda", "lambda")
    return name if letter.islower() else name.capitalize()


def next_observation(name: str) -> str:
    return f"{name}_new"
