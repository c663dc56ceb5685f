"""Text to expressions.

`expression` reads formulas in Python's syntax and `latex` those in LaTeX, and `notation` is what they share. `problem`
reads problem files, and `data` their values and CSV columns. `files` reads a `document`, with `markup`.
"""
