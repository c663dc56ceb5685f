"""How each sign is written in LaTeX."""

from symbayes.terms.names import GREEK

# Each sign as text, and its LaTeX.
SIGNS = {
    **{"∝": r"\propto", "≈": r"\approx", "~": r"\sim", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "|": r"\mid"},
    **{
        "∈": r"\in",
        "⊥": r"\perp",
        "→": r"\to",
        "×": r"\times",
        "·": r"\cdot",
        "′": "'",
        "−": "-",
        "∩": r"\cap",
        "∪": r"\cup",
    },
    **{"∞": r"\infty", "∂": r"\partial ", "∑": r"\sum", "∏": r"\prod", "∫": r"\int", "…": r"\ldots", "¬": r"\neg "},
    **{"ℤ": r"\mathbb{Z}", "ℝ": r"\mathbb{R}", "ℕ": r"\mathbb{N}", "𝟙": r"\mathbf{1}", "{": r"\{", "}": r"\}"},
    **{"√": r"\surd", "⌊": r"\lfloor ", "⌋": r"\rfloor", "⌈": r"\lceil ", "⌉": r"\rceil"},
    **{letter: "\\" + name for name, letter in GREEK.items()},
}
