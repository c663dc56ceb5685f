"""A false rewriting is never accepted, whatever its letters are called."""

import itertools
import random
import re

import pytest
import sympy as sp

import symbayes as sb

LETTERS = [
    *"abcdefijknpstxyBCEIKNPSTVZ",
    *(rf"\{name} " for name in ("alpha", "beta", "gamma", "pi", "sigma", "tau", "kappa", "phi", "psi", "Gamma")),
    *("e_i", "e_j", "e_1", r"\pi_0 ", r"\pi_1 ", "c_1", "c_2", "x_i", "x_j", "d_1", r"\hat\theta ", r"\theta "),
    *("x'", "x^*", r"\tilde x ", r"\theta_0 ", "h_{ii}", "h_{ij}", r"\sigma_x ", r"\sigma_y "),
]
# Each is false for any three different real quantities U, W and Q, though one of them be e or π.
FALSE = [
    ("(U + W)^2", "{U}^2 + {W}^2", lambda u, w, q: ((u + w) ** 2, u**2 + w**2)),
    ("U + W", r"2 U", lambda u, w, q: (u + w, 2 * u)),
    ("U - W + Q", "Q", lambda u, w, q: (u - w + q, q)),
    (r"\frac{U + W}{U + Q}", r"\frac{W}{Q}", lambda u, w, q: ((u + w) / (u + q), w / q)),
    (r"\frac{1}{U} + \frac{1}{W}", r"\frac{1}{U + W}", lambda u, w, q: (1 / u + 1 / w, 1 / (u + w))),
    (r"2^{U} \cdot 2^{W}", r"2^{U \cdot W}", lambda u, w, q: (2**u * 2**w, 2 ** (u * w))),
    (r"U \cdot (W + Q)", r"U \cdot W + Q", lambda u, w, q: (u * (w + q), u * w + q)),
    (r"U \cdot {W}^2", r"2 U \cdot {W}^2", lambda u, w, q: (u * w**2, 2 * u * w**2)),
    ("U + {W}^2", "U + {W}^2 + 1", lambda u, w, q: (u + w**2, u + w**2 + 1)),
    (r"\sqrt{{U}^2 + {W}^2}", "U + W", lambda u, w, q: (sp.sqrt(u**2 + w**2), u + w)),
]
SETTINGS = [
    r"\[ LEFT = RIGHT \]",
    r"\[ g(W) = LEFT = RIGHT \]",
    r"Let $W \sim \mathrm{Gamma}(2, 3)$. Then \[ LEFT = RIGHT \]",
]


@pytest.mark.parametrize("seed", range(6))
def test_in_a_document(seed):
    draw, decided = random.Random(seed), 0
    for (left, right, _), setting in itertools.product(FALSE, SETTINGS * 2):
        letters = dict(zip("UWQ", draw.sample(LETTERS, 3), strict=True))
        text = re.sub(r"\b[UWQ]\b", lambda m, n=letters: n[m[0]], setting.replace("LEFT", left).replace("RIGHT", right))
        verdicts = [str(step.verdict) for step in sb.check(text).steps]
        assert verdicts[-1] not in ("proved", "confirmed"), text
        decided += verdicts[-1] == "wrong"
    assert decided >= 30


@pytest.mark.parametrize("seed", range(3))
def test_in_a_proof(seed):
    draw = random.Random(seed)
    names = ["e", "E", "I", "pi", "c", "C", "n", "i", "sigma", "x", "x_1", "X", "N", "S", "gamma", "const", "xbar"]
    for *_, sides in FALSE * 3:
        left, right = sides(*map(sp.Symbol, draw.sample(names, 3)))
        with pytest.raises(sb.FalseStepError):
            sb.Proof(left).equals(right)
