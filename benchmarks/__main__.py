"""Measure symbayes beside its peers, and print each ratio beside its target."""

import argparse
import compileall
import os
import platform
import random
import tempfile
from pathlib import Path

import symbayes
from benchmarks import commands, means, scale


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help="any of means, solve, check, million and growth; all by default")
    parser.add_argument("--documents", type=Path, help="a folder to check in place of generated homework")
    parser.add_argument("--no-peers", dest="peers", action="store_false", help="skip Maxima, SymPy and Math-Verify")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    args = parser.parse_args()
    compileall.compile_dir(Path(symbayes.__file__).parent, quiet=1)  # as pip does, for an editable install
    rng = random.Random(args.seed)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        parts = {
            "means": means.rows(rng, args.peers),
            "solve": commands.solve_rows(folder, rng),
            "check": commands.check_rows(folder, rng, args.documents, args.peers),
            "million": scale.million_rows(folder, rng),
            "growth": scale.growth_rows(folder, rng),
        }
        for part in set(args.parts) - set(parts):
            parser.error(f"there is no part called {part}")
        print(f"Python {platform.python_version()}, {os.cpu_count()} {platform.machine()} cores, seed {args.seed}")
        for part in args.parts or parts:
            for row in parts[part]:
                print(row, flush=True)


if __name__ == "__main__":
    main()
