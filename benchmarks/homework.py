"""Short derivations of the kinds that a first course sets, with fresh letters and numbers in each."""

import json
import random
import re
from pathlib import Path

# X is the unknown, A and B are constants, Y is the data, and K, L and M are numbers. A slip changes a @ to a minus.
_EXERCISES = (
    r"""Let $X \sim \mathrm{Beta}(A, B)$ and $Y \mid X \sim \mathrm{Binomial}(n, X)$.
\begin{align*}
p(X \mid Y) &\propto p(Y \mid X) \, p(X) \\
&= \binom{n}{Y} X^{Y} (1-X)^{n-Y} \frac{\Gamma(A+B)}{\Gamma(A)\Gamma(B)} X^{A-1} (1-X)^{B-1} \\
&\propto X^{A@Y-1} (1-X)^{B+n-Y-1}
\end{align*}
So $X \mid Y \sim \mathrm{Beta}(A+Y, B+n-Y)$, and
\begin{align*}
E[X \mid Y] &= \frac{A+Y}{A+B+n} \\
&= \frac{n}{A+B+n} \cdot \frac{Y}{n} + \frac{A+B}{A+B+n} \cdot \frac{A}{A+B}
\end{align*}""",
    r"""The counts are independent, with $Y_i \mid X \sim \mathrm{Poisson}(X)$.
The prior $X \sim \mathrm{Gamma}(K, L)$ has rate L.
\begin{align*}
p(X \mid Y) &\propto X^{K-1} e^{-L X} \prod_{i=1}^n \frac{X^{Y_i} e^{-X}}{Y_i!} \\
&\propto X^{K-1} e^{-L X} X^{\sum_{i=1}^n Y_i} e^{-n X} \\
&= X^{K + \sum_{i=1}^n Y_i - 1} e^{-(L@n) X}
\end{align*}""",
    r"""We complete the square in $X$.
\begin{align*}
K (X - A)^2 + L (X - Y)^2 &= K X^2 - 2 \cdot K A X + K A^2 + L X^2 - 2 \cdot L Y X + L Y^2 \\
&= (K + L) X^2 - 2 (K A @ L Y) X + K A^2 + L Y^2 \\
&= (K + L) \left(X - \frac{K A + L Y}{K + L}\right)^2 + \frac{K \cdot L}{K + L} (A - Y)^2
\end{align*}""",
    r"""Let $U$ and $V$ be random variables with finite variances.
\begin{align*}
\mathrm{Var}(K U) &= K^2 (E[U^2] - E[U]^2) \\
&= K^2 (E[E[U^2 \mid V]] - E[E[U \mid V]]^2) \\
&= K^2 (E[\mathrm{Var}(U \mid V) + E[U \mid V]^2] - E[E[U \mid V]]^2) \\
&= K^2 (E[\mathrm{Var}(U \mid V)] @ \mathrm{Var}(E[U \mid V]))
\end{align*}""",
    r"""Let $A > 0$ and $B > 0$.
\begin{align*}
\int_0^\infty X^{K} e^{-M X} \frac{B^{A}}{\Gamma(A)} X^{A-1} e^{-B X} \, d X
&= \frac{B^{A}}{\Gamma(A)} \int_0^\infty X^{A+K-1} e^{-(B+M) X} \, d X \\
&= \frac{B^{A}}{\Gamma(A)} \cdot \frac{\Gamma(A+K)}{(B@M)^{A+K}} \\
&= \frac{\Gamma(A+K)}{\Gamma(A)} \left(\frac{B}{B+M}\right)^{A} \frac{1}{(B+M)^{K}}
\end{align*}""",
    r"""For $0 < X < 1$, the log likelihood has the slope
\begin{align*}
\frac{d}{d X} \left( K \log X + L \log(1-X) \right) &= \frac{K}{X} - \frac{L}{1-X} \\
&= \frac{K (1-X) - L X}{X (1-X)} \\
&= \frac{K - (K @ L) X}{X (1-X)}
\end{align*}""",
)


def exercise(kind: int, rng: random.Random, slip: bool = False) -> str:
    a, b = rng.choice(((r"\alpha", r"\beta"), ("a", "b"), ("a_0", "b_0"), ("r", "s"), (r"\alpha_0", r"\beta_0")))
    values = {
        "X": rng.choice((r"\theta", r"\lambda", r"\mu", r"\omega", r"\eta")),
        "A": a,
        "B": b,
        "Y": rng.choice("yxz"),
    }
    values |= {name: str(rng.randint(2, 99)) for name in "KLM"}
    text = re.sub(
        r"(?<![\\A-Za-z])[XABYKLM](?![A-Za-z])", lambda name: values[name[0]], _EXERCISES[kind % len(_EXERCISES)]
    )
    return text.replace("@", "-" if slip else "+")


def notes(exercises: int, rng: random.Random) -> str:
    return "\n\n".join(f"\\section{{Exercise {k + 1}}}\n{exercise(k, rng)}" for k in range(exercises))


def write_pile(folder: Path, count: int, rng: random.Random) -> list[Path]:
    """Documents in LaTeX, Markdown and notebooks. Half of them have one slip."""
    folder.mkdir()
    paths = []
    for k in range(count):
        text, suffix = exercise(k // 2, rng, slip=k % 2 == 1), rng.choice((".tex", ".tex", ".md", ".ipynb"))
        if suffix == ".tex":
            text = f"\\documentclass{{article}}\n\\begin{{document}}\n{text}\n\\end{{document}}\n"
        elif suffix == ".ipynb":
            text = json.dumps({"cells": [{"cell_type": "markdown", "source": text.splitlines(True)}]}, indent=1)
        paths.append(folder / f"{k:04}{suffix}")
        paths[-1].write_text(text, "utf-8")
    return paths
