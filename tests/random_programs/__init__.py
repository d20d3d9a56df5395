"""Random programs, traced on a grid coarse enough to enumerate.

Each maker takes a seed and a `Kit`, which supplies the generators: real ones for the tracer, and
ones that walk the grid for the enumeration.
"""

from random_programs import expressions, statements
from random_programs.grid import compare

MAKERS = {"expressions": expressions.make, "statements": statements.make}

__all__ = ["MAKERS", "compare"]
