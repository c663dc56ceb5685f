"""What a reader may choose about a document, and the colours of the roles."""

from dataclasses import dataclass

# The Okabe-Ito colours, which colour-blind readers can tell apart.
COLOURS = {"prior": "0072B2", "likelihood": "009E73", "posterior": "D55E00", "predictive": "B0508A", "plugin": "666666"}


@dataclass(frozen=True)
class Style:
    """`solutions=False` gives a question sheet. `fragment` leaves out the preamble or the page. `width` is for text."""

    colour: bool = True
    brief: bool = False
    solutions: bool = True
    plots: bool = True
    fragment: bool = False
    width: int = 100
