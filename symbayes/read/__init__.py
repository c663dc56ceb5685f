"""Text to expressions: problem files, statements, LaTeX formulas and documents."""
