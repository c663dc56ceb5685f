"""Derivations as data: verdicts, steps, and the blocks of a page."""
