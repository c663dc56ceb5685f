"""Cases that users of other checkers have reported, each with its right verdict."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import symbayes as sb

HOLDS = {"proved", "confirmed"}


def verdicts(text):
    return [str(step.verdict) for step in sb.check(text).steps if step.verdict != "assumed"]


def test_a_beta_integral_with_a_root():
    assert set(verdicts(r"\[ \int_0^1 \sqrt{\theta(1-\theta)}\,d\theta = \frac{\pi}{8} \]")) <= HOLDS
    assert verdicts(r"\[ \int_0^1 \sqrt{\theta(1-\theta)}\,d\theta = \frac{\pi}{4} \]") == ["wrong"]


@pytest.mark.parametrize(
    ("kernel", "verdict"), [(r"\lambda e^{-10\lambda}", "wrong"), (r"\lambda^9 e^{-2\lambda}", "proved")]
)
def test_swapped_gamma_parameters(kernel, verdict):
    assert verdicts(rf"$\lambda \sim \mathrm{{Gamma}}(10, 2)$, so \[ p(\lambda) \propto {kernel} \]") == [verdict]


def test_a_symbol_before_a_bracket_is_a_factor():
    assert verdicts(r"\[\theta^h(1-\theta)^t\,\theta(1-\theta) = \theta^{h+1}(1-\theta)^{t+1}\]") == ["proved"]


def test_an_open_bracket_costs_one_step():
    first, second = sb.check(r"\[ (3-9)(5-15 = -6 \] \[ 1 + 1 = 3 \]").steps
    assert (first.verdict, second.verdict) == ("unchecked", "wrong")
    assert "(" in first.message


@pytest.mark.parametrize(("denominator", "verdict"), [("p(x)", "proved"), (r"p(\theta)", "wrong")])
def test_bayes_rule_inside_a_macro(denominator, verdict):
    macro = r"\newcommand{\cpo}[1]{\textcolor{red}{#1}}"
    assert verdicts(macro + rf"\[\cpo{{p(\theta\mid x)}} = \frac{{p(x\mid\theta)p(\theta)}}{{{denominator}}}\]") == [
        verdict
    ]


def test_pascals_rule_with_factorials():
    text = r"For integers $1 \le k \le n$: \[\binom{n}{k} + \binom{n}{k-1} = \frac{(n+1)!}{k!\,(n-k+1)!}\]"
    assert verdicts(text)[0] in HOLDS


def test_a_stated_sign_is_used():
    assert verdicts(r"Let $n > 0$. \[\sqrt{1/n} = \frac{1}{\sqrt{n}}\]") == ["proved"]
    step = sb.check(r"Let $x < 0$. \[\sqrt{x^2} = x\]").steps[-1]
    assert step.verdict == "wrong"
    assert step.counterexample.point["x"].startswith("-")


@pytest.mark.parametrize(
    "step",
    [r"\frac{1}{2^{99}} = \frac{1}{2^{98}}", r"\theta^{800}(1-\theta)^{200} = \theta^{801}(1-\theta)^{200}"],
)
def test_tiny_values_are_told_apart(step):
    assert verdicts(rf"\[{step}\]") == ["wrong"]


def test_large_powers_in_a_thread():
    with ThreadPoolExecutor() as pool:
        same, different = pool.map(verdicts, [r"\[(x-a)^{6000} = (a-x)^{6000}\]", r"\[(x-a)^{6000} = (a-x)^{5999}\]"])
    assert same[0] in HOLDS
    assert different == ["wrong"]


def test_one_slip_does_not_condemn_the_next_step():
    first, second = sb.check(r"\[\theta^h\theta^{\alpha-1} = \theta^{h+\alpha} = \theta^h\theta^\alpha\]").steps
    assert (first.verdict, second.verdict) == ("wrong", "proved")
    assert "differ by a factor of θ" in first.message
