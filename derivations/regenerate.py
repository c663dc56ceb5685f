"""Rewrite the .tex files here: `python derivations/regenerate.py`. A test fails while any is out of date."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from symbayes.prove import IDENTITIES, prove
from symbayes.read.problem import load_problem
from symbayes.render.derivation import Derivation
from symbayes.solve import solve

HERE = Path(__file__).parent
ON_MODELS = {
    "weighted-average": ("gamma-poisson", "normal-normal", "lifetimes", "uniform-pareto"),
    "total-variance": ("gamma-poisson",),
    "predictive": ("fire-department",),
    "sequential-updating": ("road",),
    "squared-loss": ("point-estimates",),
}


def worked(problem: Path) -> Derivation:
    return solve(load_problem(problem)).derivation


def sources() -> dict[Path, Callable[[], Derivation]]:
    """Each generated file, and what makes its derivation."""
    found = {problem.with_suffix(".tex"): partial(worked, problem) for problem in sorted(HERE.glob("*.toml"))}
    found |= {HERE / "proofs" / f"{name}.tex": partial(prove, name) for name in IDENTITIES}
    for name, models in ON_MODELS.items():
        found |= {HERE / "proofs" / f"{name}-{m}.tex": partial(prove, name, HERE / f"{m}.toml") for m in models}
    return found


if __name__ == "__main__":
    for path, derivation in sources().items():
        path.write_text(derivation().latex(), "utf-8")
