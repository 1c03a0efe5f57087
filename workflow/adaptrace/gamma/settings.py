"""The inputs and settings of `gammamap`."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from adaptrace.settings import GeneticCode, InputFile, InputFiles, Names, Section, in_any_case

Scenario = Literal["model", "no_adaptation", "constant", "linkage", "growth", "bottleneck"]

CLASSES = (-500, -100, -50, -10, -5, -1, 0, 1, 5, 10, 50, 100)
MAX_LINEAGES = 30


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] >= bounds[1]:
        raise ValueError("the lower bound must come first, and be below the upper one")
    return bounds


def _by_name(value: object) -> object:
    """A list of names stands for lineages whose sequences carry those names."""
    if isinstance(value, str):
        value = [name.strip() for name in value.split(",") if name.strip()]
    return {name: name for name in value} if isinstance(value, list | tuple) else value


Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Finite = Annotated[float, Field(allow_inf_nan=False)]
Bounds = Annotated[tuple[Positive, Positive], AfterValidator(_ordered)]
Normal = tuple[Finite, Annotated[float, Field(ge=0, allow_inf_nan=False)]]
_PER_CLASS = Field(min_length=len(CLASSES), max_length=len(CLASSES))


class Inputs(Section):
    alignments: InputFiles | None = None
    """Codon alignments, a file for each locus or for each locus and lineage: a file, a folder, a
    glob pattern, or a tar or zip."""
    populations: dict[str, InputFile] = {}
    """Or, for each lineage's name, the codon counts of a `population_sites` analysis."""
    tree: InputFile | None = None
    """The lineages' tree in Newick, for more than three. Its root and lengths are unused."""
    truth: InputFile | None = None
    """True values (lineage, parameter, value), to set beside the estimates."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.alignments) == bool(self.populations):
            raise ValueError("give either `alignments` or `populations`")
        return self


class Priors(Section):
    T: Bounds = (0.001, 10_000)
    """The bounds of each branch length T, whose logarithm is uniform between them."""
    kappa: Bounds = (0.05, 100)
    """The same for kappa."""
    theta: Bounds = (1e-8, 0.6)
    """The bounds of each theta, per codon. Far above 0.2 a base the model fails, and a lone
    sequence's divergence can pass for polymorphism."""
    dfe: Annotated[list[Annotated[Finite, Field(ge=1)]], _PER_CLASS] = [1.0] * len(CLASSES)
    """The twelve weights of the DFE's Dirichlet prior, from gamma -500 up."""
    p: tuple[Positive, Positive] = (1, 1)
    """The two shapes of the Beta prior of p."""
    mu_theta: Normal | None = None
    """The mean and s.d. of a normal prior on the mean of log theta. An s.d. of 0 fixes it.
    Default: flat."""
    log_variance_theta: Normal = (0, 2)
    """The same for the log of the variance of log theta."""


class Fixed(Section):
    T: Positive | None = None
    """The branch length."""
    kappa: Positive | None = None
    """The ratio of transitions to transversions."""
    p: Annotated[float, Field(ge=0, le=1)] | None = None
    """The chance that a new window starts at a codon."""
    dfe: Annotated[list[Positive], _PER_CLASS] | None = None
    """The twelve shares of the DFE, from gamma -500 up. They are scaled to sum to 1."""


class Settings(Section):
    lineages: Annotated[
        dict[str, Annotated[Names, Field(min_length=1)]],
        BeforeValidator(_by_name),
        WithJsonSchema({"type": ["object", "array", "string"]}),
    ] = {}
    """Each lineage's name, and text found in the names of its sequences or of its files, in any
    letter case; or just a list of such names. Default: the names of the tree's tips."""
    ignore_sequences: Names = []
    """Leave out the sequences whose names hold any of these texts."""
    loci: Names | None = None
    """The loci or genes to analyse. Default: all."""
    random_loci: Annotated[int, Field(ge=1)] | None = None
    """Analyse only this many of them, drawn by the seed."""
    outgroup: str | None = None
    """With `populations`: a name, which makes the first one's outgroup or ancestor a lineage.
    Default: `outgroup` if there is one population, else none."""
    genetic_code: GeneticCode = 1
    """The NCBI number of the genetic code."""
    ambiguity: Annotated[
        Literal["auto", "missing", "heterozygous"], in_any_case(["auto", "missing", "heterozygous"])
    ] = "auto"
    """What R, Y, S, W, K and M stand for. `heterozygous` draws one of the two bases. `auto` is
    `missing`, but stops if they are so common that they must be heterozygotes."""
    max_stops: Annotated[int, Field(ge=0)] | None = 2
    """Skip a locus as out of frame if most of a lineage has a stop at more of its codons."""
    model: Annotated[
        Literal["sliding_window", "sitewise", "genewise"],
        in_any_case(["sliding_window", "sitewise", "genewise"]),
    ] = "sliding_window"
    """Whether the viable codons share a class within windows, not at all, or within a locus."""
    tie_two_lineages: bool = True
    """With only two lineages, give them one T, DFE and p: nothing says where the root lies."""
    priors: Priors = Priors()
    """The default ones are the paper's, with wide bounds."""
    fixed: dict[str, Fixed] = {}
    """For a lineage's name, the parameters that are known."""
    min_ess: Annotated[int, Field(ge=10, le=20_000)] = 400
    """Sample until each shared parameter has this effective sample size, in bulk and tails."""
    max_rhat: Annotated[float, Field(gt=1, le=2)] = 1.01
    """And until no shared parameter has a higher R-hat."""
    max_sweeps: Annotated[int, Field(ge=10, le=10_000_000)] = 30_000
    """The most sweeps of each chain after its warm-up. Raise it and rerun to go on."""
    warmup: Annotated[int, Field(ge=20, le=100_000)] = 400
    """The sweeps in which each chain tunes itself."""
    chains: Annotated[int, Field(ge=2, le=64)] = 4
    """The number of chains."""
    threads: Annotated[int, Field(ge=1, le=64)] | None = None
    """The most cores that are used. Default: one for each chain. Results do not depend on it."""

    @model_validator(mode="after")
    def _sensible(self) -> Self:
        if len(self.lineages) == 1:
            raise ValueError("`lineages` names one lineage. The model needs at least two")
        if self.model != "sliding_window" and any(own.p is not None for own in self.fixed.values()):
            raise ValueError(f"`model: {self.model}` sets p itself. Remove p from `fixed`")
        return self


def check(inputs: Inputs, settings: Settings) -> None:
    if inputs.alignments and not (settings.lineages or inputs.tree):
        raise ValueError(
            "nothing says which sequences belong together. Set `lineages`, such as "
            "{mel: dmel_, sim: dsim_, yak: dyak_}"
        )
    if inputs.populations and (settings.lineages or settings.ignore_sequences):
        raise ValueError(
            "`lineages` and `ignore_sequences` apply to `alignments`. The keys of `populations` "
            "name its lineages"
        )
    if settings.outgroup and (inputs.alignments or settings.outgroup in inputs.populations):
        raise ValueError(
            "`outgroup` names a further lineage beside `populations`. Change or remove it"
        )
    if (
        len(settings.lineages or inputs.populations) + bool(settings.outgroup) > 3
        and not inputs.tree
    ):
        raise ValueError("more than three lineages need their `tree`")
