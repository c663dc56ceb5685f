"""Feed the readers random and repetitive input, and list each crash and each slow case.

python -m benchmarks.fuzz [documents|repeats|tables|problems|solve|check]... [--seconds 20] [--seed 0]

A hang ends the run with a traceback, and leaves its input in symbayes-fuzz-last-case.txt in the temporary folder.
"""

import argparse
import faulthandler
import random
import re
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from symbayes.budget import cpu_limit
from symbayes.errors import SymbayesError

Case = tuple[str, Callable[[], object]]

LAST_CASE = Path(tempfile.gettempdir(), "symbayes-fuzz-last-case.txt")

_MARKUP = r"""$ $$ \[ \] \( \) { } [ ] ( ) & \\ \ % # #1 ## ` ``` ~~~ * ** _ | > < <!-- --> <b> <pre> ]( = $5 x 1
    word Word
    \begin{align} \end{align} \begin{equation} \end{equation} \begin{ \begin{proof}[ \end{proof} \begin{alignat}[
    \begin{document} \end{document} \documentclass \begin{verbatim} \begin{enumerate} \item \item[ \section{ \section
    \text{ \frac \a \b \def \def\a \def\a#1{ \def\b{\a\a} \let\a \newcommand \newcommand{\a}[2][x]{#1#2} \input{
    \newenvironment{e}{\[}{\]} \begin{e} \newtheorem{t} \DeclarePairedDelimiter\b \usepackage[ \ensuremath{ \verb|
    \iffalse \ifx \fi \label{ \url{ --- === ::: Proof. **Problem {{< <<"""
MARKUP = [
    *_MARKUP.split(),
    *("\n", "\n\n", " ", "    ", "\n- ", "\n# ", "\n1. ", "\r", "\0", "\4", "θ", "% symbayes: off\n", "\n\\iffalse"),
]
CELLS = ["y", "x", "1", "2.5", "1,5", "-", "1e999", "", "Total", '"', ",", ",", ";", "\t", "\n", "\n", " ", "%", "٣"]
PROBLEMS = [
    ("theta ~ Beta(a, 2)", "x ~ Binomial(n, theta)", {"x": "2", "n": "10"}, "P(0.1 < theta and x_new == 1)"),
    ("lambda ~ Gamma(2, scale=3)", "y[i] ~ Poisson(lambda * t[i])", {"y": "[1, 2]", "t": "[1, 3]"}, "hdi(lambda, 0.9)"),
    ("theta^2*(1 - theta)", "Product(theta^y[i], (i, 1, n))", {"y": "[1, 0]"}, "prior(E(log(theta)))"),
    ("p ~ Dirichlet([1, 2])", "y ~ Multinomial(3, p)", {"y": "[1, 2]"}, "E(p[1] - p[2])"),
    ("m ~ Mixture([w, 1 - w], [Normal(0, 1), Flat(0, 1)])", "y ~ Density(exp(m - y), m, oo)", {"w": "1/2"}, "mle(m)"),
    ("log(s) ~ Truncated(Normal(0, sd=2), 0, 1)", "x ~ Discrete({0: 1/s, 1: 1 - 1/s})", {"x": "1"}, "density(s)"),
]
PYTHON = """( ) [ ] { } , : = == < ~ + - * / ^ . 0 1 -1 0.5 10^10 1e999999999 oo pi i n x y y[i] theta p lambda
    not and True None ... 1j exp log sqrt
    gamma factorial Sum Beta Normal Jeffreys() [] () [1,2] var= (x<1) _new __import__"""
FORMULAS = [
    r"\theta \sim \mathrm{Beta}(a, b) $$ $$ y \mid \theta \sim \mathrm{Bin}(n, \theta) $$"
    r"$$ E[\theta \mid y] = \frac{a+y}{a+b+n}",
    r"p(\theta \mid y) \propto \prod_{i=1}^n \theta^{y_i} e^{-\theta} = \theta^{\sum_i y_i} \exp(-n\theta)",
    r"\int_0^1 x^{2} (1-x)^3 \, dx = \frac{\Gamma(3)\Gamma(4)}{\Gamma(7)} \approx 0.0167",
    r"\mathrm{Var}(X) &= E[X^2] - E[X]^2 \\ &= E[\mathrm{Var}(X|Y)] + \mathrm{Var}(E[X|Y])",
    r"0 = \frac{d}{dp} \left( k \log p + \binom{n}{k} \sqrt{1-p} \right) \Rightarrow \hat p = k! / n",
]
LATEX = r"""{ } ( ) [ ] ^ _ = < | & \\ , . ! ' - + / 0 1 9^{9^9} x n \frac \sum \prod \int \infty \left( \right)
    \log \sim \propto \mid \bar \text{if} \begin{cases} \end{cases} \dots \partial \lim \max
    \Gamma \binom \sqrt E P d \pm \%"""


def mutated(text: str, parts: str, rng: random.Random) -> str:
    tokens = re.findall(r"\\?\w+|.", text)
    for _ in range(rng.choice((0, 1, 1, 2, 3))):
        place = rng.randrange(len(tokens) + 1)
        tokens[place : place + rng.choice((0, 1, 1))] = rng.choices(parts.split(), k=rng.choice((0, 1, 1)))
    return "".join(token + " " * token.startswith("\\") for token in tokens)


def documents(rng: random.Random) -> Iterator[Case]:
    from symbayes.read.files import document_from_text

    while True:
        text, name = "".join(rng.choices(MARKUP, k=rng.randint(1, 30))), rng.choice(("a.tex", "a.md"))
        yield f"{name} {text!r}", partial(document_from_text, text, name)


def repeats(rng: random.Random) -> Iterator[Case]:
    """Work that grows faster than the text shows on a short stretch repeated many times."""
    from symbayes.read.files import document_from_text

    singles = [(name, "", part) for part in MARKUP for name in ("a.tex", "a.md")]
    rng.shuffle(singles)
    while True:
        pair = rng.choice(("a.tex", "a.md")), rng.choice(MARKUP), "".join(rng.choices(MARKUP, k=rng.randint(1, 2)))
        name, start, unit = singles.pop() if singles else pair
        text = f"{start}{unit * (40_000 // len(unit))}."
        yield f"{name} {start!r} + {unit!r} repeated", partial(document_from_text, text, name)


def tables(rng: random.Random) -> Iterator[Case]:
    from symbayes.read.data.table import read_column

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.csv")
        while True:
            text = rng.choice(("", "y\n", "x,y\n", "y;x\n")) + "".join(rng.choices(CELLS, k=rng.randint(0, 12)))
            path.write_text(text, "utf-8")
            yield repr(text), partial(read_column, path, rng.choice(("y", None)))


def problems(rng: random.Random) -> Iterator[Case]:
    from symbayes.read.problem import make_problem

    while True:
        prior, likelihood, data, ask = rng.choice(PROBLEMS)
        texts = [prior, likelihood, ask, *data.values()]
        place = rng.randrange(len(texts))
        texts[place] = mutated(texts[place], PYTHON, rng)
        values = dict(zip(data, texts[3:], strict=True))
        yield repr(texts), partial(make_problem, texts[0], texts[1], values, ask=texts[2])


def solve(rng: random.Random) -> Iterator[Case]:
    from symbayes.solve.solution import solve

    for label, read in problems(rng):
        yield label, lambda read=read: solve(read()).json()


def check(rng: random.Random) -> Iterator[Case]:
    import symbayes

    while True:
        text = f"$$ {mutated(rng.choice(FORMULAS), LATEX, rng)} $$"
        yield text, partial(symbayes.check, text)


def run(cases: Iterator[Case], seconds: float, slow: float) -> int:
    """Print the first case to crash at each line of the source, and return the number of faults."""
    seen, count, deadline = set(), 0, time.process_time() + seconds
    for label, case in cases:
        started, count = time.process_time(), count + 1
        LAST_CASE.write_text(label, "utf-8")
        faulthandler.dump_traceback_later(20 * slow, exit=True)  # for a hang that no time limit can interrupt
        try:
            with cpu_limit(10 * slow):
                case()
        except SymbayesError:
            pass
        except Exception as error:
            frame = [f for f in traceback.extract_tb(error.__traceback__) if "symbayes" in f.filename][-1]
            if (place := f"{Path(frame.filename).name}:{frame.lineno}") not in seen:
                seen.add(place)
                print(f"crash at {place}, {type(error).__name__}: {str(error)[:80]}\n    {label}", flush=True)
        if (taken := time.process_time() - started) > slow:
            seen.add(label)
            print(f"slow, {taken:.1f} s: {label}", flush=True)
        if time.process_time() > deadline:
            break
    faulthandler.cancel_dump_traceback_later()
    print(f"{count} cases, {len(seen)} faults")
    return len(seen)


def main() -> int:
    targets = {target.__name__: target for target in (documents, repeats, tables, problems, solve, check)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("targets", nargs="*", default=list(targets))
    parser.add_argument("--seconds", type=float, default=20, help="CPU time for each target")
    parser.add_argument("--slow", type=float, default=1.5, help="report a case that takes more CPU time than this")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    return min(1, sum(run(targets[name](random.Random(args.seed)), args.seconds, args.slow) for name in args.targets))


if __name__ == "__main__":
    raise SystemExit(main())
