"""A derivation as data, which prints itself in every format."""

from dataclasses import dataclass

from symbayes.probability.steps import Step
from symbayes.render.blocks import Block, Curve, Display, Paragraph, Plot, Section, Statement, Table

__all__ = ["Block", "Curve", "Derivation", "Display", "Paragraph", "Plot", "Section", "Statement", "Table"]


@dataclass(frozen=True)
class Derivation:
    title: str
    sections: tuple[Section, ...]

    @property
    def steps(self) -> tuple[Step, ...]:
        """Every step of every chain, in order."""
        blocks = (block for section in self.sections for block in (*section.question, *section.blocks))
        return tuple(step for block in blocks if isinstance(block, Display) for step in block.chain.steps)
