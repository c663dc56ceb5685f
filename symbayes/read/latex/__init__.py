"""LaTeX formulas: tokens to nodes, nodes to statements, and each side of a statement to an expression."""
