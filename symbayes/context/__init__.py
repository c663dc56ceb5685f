"""What is known at a step: the facts, and what a distribution declares of itself."""
