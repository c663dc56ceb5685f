"""A million observations, and how time and memory grow with ten times the work.

Each measurement has a process of its own: python -m benchmarks.scale WORK SIZE FOLDER SEED
"""

import csv
import json
import random
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.homework import notes, write_pile
from benchmarks.measure import Row, cpu_time, process

MILLION = 10**6
# For each kind of data, its model and how one observation is drawn.
_DATA: dict[str, tuple[str, str, Callable[[random.Random], float]]] = {
    "counts": ("m ~ Gamma(2, 1)", "y[i] ~ Poisson(m)", lambda rng: int(rng.expovariate(0.3))),
    "decimals": ("m ~ Normal(0, var=4)", "y[i] ~ Normal(m, sd=3)", lambda rng: round(rng.gauss(5, 3), 3)),
    "floats": ("m ~ Normal(0, var=4)", "y[i] ~ Normal(m, sd=3)", lambda rng: rng.gauss(5, 3)),
}
Works = tuple[Callable[[], object], Callable[[], object]]


def _observations(kind: str, source: str, size: int, folder: Path, rng: random.Random) -> Works:
    """The posterior mean, and reading and summing the same numbers in plain Python."""
    import symbayes as sb

    prior, likelihood, draw = _DATA[kind]
    if source == "list":
        values = [draw(rng) for _ in range(size)]
        return lambda: sb.posterior(prior, likelihood, {"y": values}).mean, lambda: sum(float(y) for y in values)
    path = folder / f"{kind}-{size}.csv"
    with path.open("w") as file:
        file.write("day,y\n")
        file.writelines(f"{k},{draw(rng)}\n" for k in range(size))

    def plain() -> float:
        with path.open(newline="") as file:
            rows = csv.reader(file)
            next(rows)
            return sum(float(row[1]) for row in rows)

    return lambda: sb.posterior(prior, likelihood, {"y": {"file": str(path), "column": "y"}}).mean, plain


def _checking(kind: str, size: int, folder: Path, rng: random.Random) -> Works:
    import symbayes as sb

    texts = [notes(size, rng)] if kind == "steps" else write_pile(folder / f"{rng.random()}", size, rng)
    return lambda: [len(sb.check(text).steps) for text in texts], lambda: None


def _measure(work: str, size: int, folder: Path, rng: random.Random) -> dict[str, float]:
    usage = process(sys.executable, "-m", "benchmarks.scale", work, size, folder, rng.randrange(10**9))
    return json.loads(usage.output) | {"megabytes": usage.megabytes}


def million_rows(folder: Path, rng: random.Random) -> Iterator[Row]:
    for work in (f"{kind} {source}" for source in ("list", "csv") for kind in _DATA):
        found, name = _measure(work, MILLION, folder, rng), "a million " + work.replace(" ", " from a ")
        detail = f"{found['own']:.3f} s against {found['plain']:.3f} s"
        yield Row(f"{name}, times plain Python", found["own"] / found["plain"], 3, detail)
        yield Row(f"{name}, memory", found["megabytes"], 300, unit=" MB")


def growth_rows(folder: Path, rng: random.Random) -> Iterator[Row]:
    for name, work, size in (
        ("steps", "steps", 24),
        ("documents", "documents", 24),
        ("observations", "decimals csv", 10**5),
    ):
        small, large = (_measure(work, k, folder, rng) for k in (size, 10 * size))
        yield Row(
            f"10x the {name}, time", large["own"] / small["own"], 12, f"{small['own']:.2f} s to {large['own']:.2f} s"
        )
        detail = f"{small['megabytes']:.0f} MB to {large['megabytes']:.0f} MB"
        yield Row(f"10x the {name}, memory", large["megabytes"] / small["megabytes"], 10, detail)


if __name__ == "__main__":
    _, name, size, place, seed = sys.argv
    prepare = partial(_observations if " " in name else _checking, *name.split())
    generator = random.Random(seed)
    prepare(1000 if " " in name else 12, Path(place), generator)[0]()  # start-up is left out
    own, plain = prepare(int(size), Path(place), generator)
    print(json.dumps({"own": cpu_time(own), "plain": cpu_time(plain)}))
