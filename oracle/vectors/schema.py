"""The format of the vector files. These classes and their text generate the JSON schema."""

from typing import Annotated, Any, Final, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

VERSION: Final = 1

Exact = Annotated[str, Field(pattern=r"^-?[0-9]+(/[1-9][0-9]*)?$")]
Vector = list[Exact]
Matrix = list[Vector]
Indices = list[NonNegativeInt]


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class _Case(_Record):
    id: PositiveInt = Field(description="The case's place in its file, from 1.")
    targets: str = Field(min_length=1, description="The fault that this input is meant to expose.")


class _WeightsCase(_Case):
    weights: Vector = Field(description="They sum to 1.")
    n: PositiveInt = Field(description="The number of offspring.")


class Outcome(_Record):
    """One possible result of resampling."""

    counts: Indices = Field(description="The number of offspring of each particle.")
    probability: Exact


class Scheme(_Record):
    """What one scheme requires of the offspring counts."""

    covariance: Matrix
    law: list[Outcome] | None = Field(description="Null where the outcomes are too many to list.")


class ResamplerCase(_WeightsCase):
    """The law of the offspring counts of one weight vector."""

    mean: Vector = Field(description="The mean counts, n times the weights, under every scheme.")
    whole: bool = Field(
        description="Whether a positive mean is a whole number. The laws of the residual schemes "
        "jump there, so a right program that rounds may have another covariance and law."
    )
    schemes: dict[str, Scheme] = Field(description="Killing is there if n is len(weights).")


class AncestorsCase(_WeightsCase):
    """A point u selects i if w[0] + ... + w[i-1] <= u < w[0] + ... + w[i]."""

    scheme: Literal["multinomial", "stratified", "systematic"] = Field(
        description="Point k is uniforms[k], (k + uniforms[k])/n or (k + uniforms[0])/n, in turn."
    )
    uniforms: Vector = Field(description="Multiples of 2^-53 in [0, 1), so each is a double.")
    ancestors: Indices = Field(description="The particle that each point selects, exactly.")
    allowed: list[Indices] = Field(
        description="For each point, the particles that a program in double precision may select. "
        "There are several only where rounding can move the point across a running sum."
    )


class Method(_Record):
    """What one coupling method requires."""

    method: str
    candidates: PositiveInt = Field(description="The number of draws from each law, for douc.")
    meeting_probability: Exact = Field(description="P(x = y).")
    joint: Matrix = Field(
        description="P(x, y) in row x and column y. Other maximal couplings than the one with "
        "independent residuals differ off the diagonal."
    )


class CouplingCase(_Case):
    """The joint laws of x and y, which have the laws p and q under every method."""

    p: Vector
    q: Vector
    overlap: Exact = Field(description="The largest P(x = y) of any coupling.")
    methods: list[Method]


class Model(_Record):
    """A Markov chain on times 0 to T, with a potential at each time."""

    initial: Vector
    transitions: list[Matrix] = Field(description="T matrices, each with rows that sum to 1.")
    potentials: Matrix = Field(description="T + 1 vectors.")
    proposal_initial: Vector
    proposal_transitions: list[Matrix]


class _ModelCase(_Case):
    model: Model
    n: PositiveInt = Field(description="The number of particles.")


class Variance(_Record):
    """The variance of the estimate of Z, for a filter whose particles move by the proposals."""

    scheme: str = Field(description="Offspring are laid out by increasing ancestor index.")
    ess_threshold: Exact | None = Field(
        description="Resample only if the effective sample size is below this share of n. "
        "Null means at every time."
    )
    variance: Exact


class FilterCase(_ModelCase):
    """The moments of what a particle filter estimates."""

    normalizer: Exact = Field(description="Z, the mean of every right filter's estimate of it.")
    final_masses: Vector = Field(
        description="The mean of the estimate of Z times each state's share of the final weight."
    )
    variances: list[Variance]


class ConditionalFilterCase(_ModelCase):
    """The path law, which every right kernel keeps, and the kernels of conditional SMC."""

    paths: list[Indices] = Field(description="The paths of positive mass.")
    path_law: Vector = Field(description="The probability of each of the paths.")
    kernels: dict[str, Matrix] = Field(
        description="By scheme, P(new path j | reference i) in row i and column j, for particles "
        "that move by the proposals, with no ancestor or backward sampling. Multinomial is "
        "always there."
    )


class File(_Record):
    """Cases of one kind. A number in a string is an exact integer or fraction."""

    version: Literal[1] = Field(description="The version of this format.")


class ResamplerFile(File):
    """resampler.json"""

    kind: Literal["resampler"]
    cases: list[ResamplerCase]


class AncestorsFile(File):
    """ancestors.json"""

    kind: Literal["ancestors"]
    cases: list[AncestorsCase]


class CouplingFile(File):
    """coupling.json"""

    kind: Literal["coupling"]
    cases: list[CouplingCase]


class FilterFile(File):
    """filter.json"""

    kind: Literal["filter"]
    cases: list[FilterCase]


class ConditionalFilterFile(File):
    """conditional-filter.json"""

    kind: Literal["conditional-filter"]
    cases: list[ConditionalFilterCase]


AnyFile = ResamplerFile | AncestorsFile | CouplingFile | FilterFile | ConditionalFilterFile
FILE: TypeAdapter[AnyFile] = TypeAdapter(AnyFile)


def json_schema() -> dict[str, Any]:
    """Return the one schema that every vector file satisfies."""
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        "$id": f"urn:mcoracle:vectors:{VERSION}",
        "title": f"mcoracle vectors, version {VERSION}",
        "description": File.__doc__,
        **FILE.json_schema(),
    }
