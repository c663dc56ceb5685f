"""From a model to its posterior, the answers and the worked solution."""
