"""Posterior means of a dozen kernels, beside the integrators of Maxima and SymPy."""

import random
import re
import shutil
import time
from collections.abc import Iterator
from statistics import geometric_mean, median
from typing import NamedTuple

import sympy as sp

import symbayes as sb
from benchmarks.measure import Row, process
from symbayes.budget import cpu_limit
from symbayes.errors import LimitError
from symbayes.read.expression import read_expression

ROUNDS = 7
MAXIMA_ROUNDS = 41
SYMPY_SECONDS = 5


class Kernel(NamedTuple):
    """Formulas in x and the constants A to D, which both symbayes and Maxima read. `mean` is from a textbook."""

    name: str
    prior: str
    likelihood: str
    lo: str
    hi: str
    mean: str
    symbolic: bool = False


_KERNELS = (
    Kernel("Beta", "x^(A-1)*(1-x)^(B-1)", "x^C*(1-x)^D", "0", "1", "(A+C)/(A+B+C+D)"),
    Kernel("Beta, half powers", "x^(A-1/2)*(1-x)^(B-1)", "x^C*(1-x)^D", "0", "1", "(A+C+1/2)/(A+B+C+D+1/2)"),
    Kernel("Gamma", "x^(A-1)*exp(-B*x)", "x^C*exp(-D*x)", "0", "inf", "(A+C)/(B+D)"),
    Kernel("Normal", "exp(-(x-A)^2/(2*B))", "exp(-(x-C)^2/(2*D))", "-inf", "inf", "(A*D+B*C)/(B+D)"),
    Kernel("inverse Gamma", "x^(-A-2)*exp(-B/x)", "x^(-C)*exp(-D/x)", "0", "inf", "(B+D)/(A+C)"),
    Kernel("Pareto", "x^(-A-2)", "x^(-C)", "B", "inf", "B*(A+C+1)/(A+C)"),
)
KERNELS = (*_KERNELS, *(kernel._replace(name=f"{kernel.name}, symbolic", symbolic=True) for kernel in _KERNELS))


def fresh(kernel: Kernel, rng: random.Random) -> Kernel:
    """The kernel with names and numbers that no cache has seen."""
    tag = rng.randrange(10**9)
    values = {name: f"{name.lower()}{tag}" if kernel.symbolic else str(rng.randint(2, 40)) for name in "ABCD"}
    values["x"] = f"x{tag}"
    formulas = (re.sub(r"\b[A-Dx]\b", lambda name: values[name[0]], text) for text in kernel[1:-1])
    return Kernel(values["x"], *formulas, kernel.symbolic)


def expressions(kernel: Kernel) -> list[sp.Expr]:
    """The unknown, then each formula, with positive constants."""
    parsed = [read_expression(text) for text in kernel[:-1]]
    constants = set().union(*(expr.free_symbols for expr in parsed)) - {parsed[0]}
    return [expr.xreplace({c: sp.Symbol(c.name, positive=True) for c in constants}) for expr in parsed]


def ours(kernel: Kernel) -> float:
    x, prior, likelihood, lo, hi, mean = expressions(kernel)
    started = time.process_time()
    found = sb.posterior(prior, likelihood, param=x, support=(lo, hi)).mean
    taken = time.process_time() - started
    if sp.cancel(found - mean) != 0:
        raise AssertionError(f"the mean of {kernel} came out as {found}")
    return taken


def sympy(kernel: Kernel) -> float:
    """At most SYMPY_SECONDS, so the ratio is a lower bound."""
    x, prior, likelihood, lo, hi, _ = expressions(kernel)
    product = prior * likelihood
    started = time.process_time()
    try:
        with cpu_limit(SYMPY_SECONDS):
            for integrand in (x * product, product):
                sp.integrate(integrand, (x, lo, hi))
    except LimitError:
        pass
    return time.process_time() - started


def maxima(kernels: list[Kernel]) -> float:
    """The mean time of all but the first, which loads the integrator. An integral that it gives up on counts too."""
    setup, work = [], []
    for kernel in kernels:
        x, integrand = kernel.name, f"({kernel.prior})*({kernel.likelihood})"
        for name in set(re.findall(r"\b[a-d]\d+", integrand + kernel.lo)):
            setup.append(f"assume({name} > 1)$ declare({name}, noninteger)$")
        limits = f"{x}, {kernel.lo.replace('-inf', 'minf')}, {kernel.hi}"
        work.append(f"integrate({x}*{integrand}, {limits})/integrate({integrand}, {limits})")
    timed = f"{work[0]}$ t: elapsed_run_time()$ r: [{', '.join(work[1:])}]$"
    report = 'print("seconds", elapsed_run_time() - t, listp(r))$'
    never_an_integer = ":lisp (defun retrieve (question flag) '$no)"  # or it waits for an answer
    script = f"{never_an_integer}\ndisplay2d: false$ {' '.join(setup)} {timed} {report}"
    output = process("timeout", "-s", "KILL", 30, "maxima", "--very-quiet", f"--batch-string={script}").output
    found = re.search(r"^seconds (\S+) true", output, re.MULTILINE)
    if not found:
        raise AssertionError(f"Maxima did not finish, and may lack the package maxima-share: {output[-300:]}")
    return float(found[1]) / (len(kernels) - 1)


def rows(rng: random.Random, peers: bool) -> Iterator[Row]:
    with_maxima = peers and shutil.which("maxima")
    times: dict[str, list[float]] = {"symbayes": [], "Maxima": [], "SymPy": []}
    for kernel in KERNELS:
        ours(fresh(kernel, rng))  # each side loads its code before it is timed
        times["symbayes"].append(median(ours(fresh(kernel, rng)) for _ in range(ROUNDS)))
        times["Maxima"] += [maxima([fresh(kernel, rng) for _ in range(MAXIMA_ROUNDS)])] if with_maxima else []
        times["SymPy"] += [sympy(fresh(kernel, rng))] if peers else []
        print(
            f"{'':9}{kernel.name:32}", *(f"{who} {t[-1] * 1000:8.2f} ms " for who, t in times.items() if t), flush=True
        )
    own = geometric_mean(times["symbayes"])
    for peer, target in (("Maxima", 5), ("SymPy", 100)):
        theirs = geometric_mean(times[peer]) if times[peer] else None
        detail = f"{own * 1000:.2f} ms" + (f" against {theirs * 1000:.1f} ms" if theirs else "")
        yield Row(f"posterior mean, times faster than {peer}", theirs and theirs / own, target, detail, at_least=True)
