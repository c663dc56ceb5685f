"""Write derivations as the flags ask."""

import argparse
import shutil
from collections.abc import Sequence

from symbayes.cli.output import Destination
from symbayes.errors import SymbayesError
from symbayes.render.derivation import Derivation, document


def write(derivations: Sequence[Derivation], arguments: argparse.Namespace, destination: Destination) -> None:
    flags = vars(arguments)
    if flags.get("fragment") and destination.format == "pdf":
        raise SymbayesError("a fragment is not a whole document, so it cannot be a PDF")
    written = document(
        derivations,
        "latex" if destination.format == "pdf" else destination.format,
        title=flags.get("title", ""),
        colour=destination.colour,
        brief=flags.get("detail") == "brief",
        solutions=not flags.get("questions"),
        plots=flags.get("plots", True),
        fragment=flags.get("fragment", False),
        width=min(max(shutil.get_terminal_size().columns, 40), 120) if destination.on_terminal else 100,
    )
    destination.write(written)
