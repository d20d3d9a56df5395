"""Right and faulty subjects, each labelled with the verdict that it deserves.

The subjects import nothing from mcoracle. Importing a module registers its specimens.
"""

from zoo import (  # noqa: F401
    faulty_branches,
    faulty_conditional_filters,
    faulty_couplings,
    faulty_filters,
    faulty_resamplers,
    right_conditional_filters,
    right_couplings,
    right_filters,
    right_resamplers,
)
from zoo.specimen import SPECIMENS, Specimen

__all__ = ["SPECIMENS", "Specimen"]
