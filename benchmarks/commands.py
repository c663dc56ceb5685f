"""Whole runs of the command: `solve` beside importing SymPy, and `check` beside Math-Verify."""

import json
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks.homework import write_pile
from benchmarks.measure import SYMBAYES, Row, process
from symbayes.read.document import Maths
from symbayes.read.files import read_document
from symbayes.read.markup.source import DOCUMENT_SUFFIXES

ROUNDS = 5
PEER_ENVIRONMENT = Path(".venv-math-verify")  # its ANTLR is not the one that latex2sympy2 needs
_ASK_MATH_VERIFY = """
import json, logging, sys
from math_verify import parse, verify
logging.disable()
print(sum(verify(parse(f"${a}$"), parse(f"${b}$")) for a, b in json.load(open(sys.argv[1]))))
"""
_PROBLEMS = (
    'prior = "theta ~ Beta({0}, {1})"\nlikelihood = "x ~ Binomial(100, theta)"\nask = ["E(theta)", "P(theta > 0.5)"]\n'
    "[data]\nx = {2}",
    'prior = "lambda ~ Gamma({0}, {1})"\nlikelihood = "y[i] ~ Poisson(lambda)"\n'
    'ask = ["E(lambda)", "interval(lambda, 0.95)", "P(y_new > 5)"]\n[data]\ny = {{ n = 10, sum = {2} }}',
    'prior = "mu ~ Normal({0}, var={1})"\nlikelihood = "y[i] ~ Normal(mu, sd=2)"\nask = ["E(mu)", "Var(y_new)"]\n'
    "[data]\ny = {{ n = 8, mean = {2} }}",
)


def solve_rows(folder: Path, rng: random.Random) -> Iterator[Row]:
    path = folder / "problem.toml"
    for problem in _PROBLEMS:
        runs = []
        for _ in range(ROUNDS):
            path.write_text(problem.format(*(rng.randint(2, 40) for _ in range(3))), "utf-8")
            runs.append(
                (
                    process(SYMBAYES, "solve", path, "--format", "latex").cpu,
                    process(sys.executable, "-c", "import sympy").cpu,
                )
            )
        own, theirs = (median(times) for times in zip(*runs, strict=True))
        name = "-".join(re.findall(r"~ (\w+)", problem))
        yield Row(
            f"solve {name} to LaTeX, times `import sympy`", own / theirs, 2, f"{own:.2f} s against {theirs:.2f} s"
        )
    script = "import sys, atexit; atexit.register(lambda: print(sum('sympy' in m for m in sys.modules)))\n"
    script += "from symbayes.cli import main; main()"
    yield Row(
        "SymPy modules that --help imports",
        int(process(sys.executable, "-c", script, "--help").output.split()[-1]),
        0,
        unit="",
    )


def neighbours(path: Path) -> Iterator[tuple[str, str]]:
    """The two sides of each equals sign outside brackets in a display. Math-Verify is not charged for finding them."""
    for piece in read_document(path).pieces:
        if isinstance(piece, Maths) and piece.display:
            sides, depth = [""], 0
            for text in (token.text for token in piece.tokens):
                depth += (text in "{([") - (text in "})]")
                if text in ("=", "\\propto", "\\approx") and not depth:
                    sides += [""] if text == "=" else [None, ""]
                elif text not in ("&", "\\\\"):
                    sides[-1] += text + " " * text[1:].isalpha()
            cleaned = [
                side and re.sub(r"\\(?:begin|end|label|tag) ?\{[^}]*\}", "", side).strip(" .,") for side in sides
            ]
            yield from ((a, b) for a, b in pairwise(cleaned) if a and b)


def check_rows(folder: Path, rng: random.Random, documents: Path | None, peers: bool) -> Iterator[Row]:
    found = documents and sorted(path for path in documents.iterdir() if path.suffix.lower() in DOCUMENT_SUFFIXES)
    paths = found or write_pile(folder / "homework", 60, rng)
    own = process(SYMBAYES, "check", *paths, "--format", "json", statuses=(0, 1))
    verdicts = Counter(step["verdict"] for line in own.output.splitlines() for step in json.loads(line)["steps"])
    print(f"{'':9}symbayes: {dict(verdicts)}")
    theirs = None
    if peers:
        pairs = [pair for path in paths for pair in neighbours(path)]
        (folder / "pairs.json").write_text(json.dumps(pairs), "utf-8")
        theirs = process(_peer_python(), "-c", _ASK_MATH_VERIFY, folder / "pairs.json")
        print(f"{'':9}Math-Verify: {theirs.output.strip()} of {len(pairs)} pairs found equal")
    for clock in ("wall", "cpu"):
        a, b = getattr(own, clock), theirs and getattr(theirs, clock)
        detail = f"{a:.1f} s" + (f" against {b:.1f} s" if b else "")
        yield Row(f"check {len(paths)} documents, times faster than Math-Verify, {clock}", b and b / a, 2, detail, True)


def _peer_python() -> Path:
    python = PEER_ENVIRONMENT / "bin" / "python"
    if not any(PEER_ENVIRONMENT.glob("lib/*/site-packages/math_verify")):
        process(sys.executable, "-m", "venv", PEER_ENVIRONMENT)
        process(python, "-m", "pip", "install", "--quiet", "math-verify==0.9.0")
    return python
