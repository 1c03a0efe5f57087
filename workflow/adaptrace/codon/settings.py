"""The inputs and settings of `branch_site`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, get_args

from pydantic import Field

from adaptrace.genetics.choices import BranchChoices
from adaptrace.settings import GeneticCode, InputFile, InputFiles, OneOrMore, Section, in_any_case

ModelName = Literal[
    "A", "A_null", "A_alt", "M0", "M1a", "M2a", "M7", "M8a", "M8", "two_ratio", "two_ratio_null"
]
Frequencies = Literal["F3x4", "F1x4", "F61", "equal"]

# A model comes with the ones that it is tested against.
_BRINGS = {
    "A": ("A_null", "A_alt"),
    "A_null": ("A_alt",),
    "A_alt": ("A_null",),
    "M2a": ("M1a",),
    "M8": ("M7", "M8a"),
    "two_ratio": ("M0", "two_ratio_null"),
}
_PACKED = (".gz", ".bz2", ".xz", ".zip", ".tgz")


class Inputs(Section):
    alignments: InputFiles
    """Codon alignments, a gene per file: a file, a folder, a glob pattern, or a tar or zip."""
    tree: InputFiles
    """The species tree in Newick; or a folder or archive of gene trees, named like the genes."""
    truth: InputFile | None = None
    """What each gene truly underwent (gene, selection), to count the calls by."""


class Settings(Section):
    foreground: BranchChoices = None
    """The branches to test: a list of taxa for their tip branches, `{stem: [A, B]}`,
    `{clade: [A, B]}`, a list of those, names for several foregrounds, or `each` for every branch in
    turn. Default: the tree's marks."""
    models: Annotated[
        list[Annotated[ModelName, in_any_case(get_args(ModelName))]],
        OneOrMore,
        Field(min_length=1),
    ] = ["A"]
    """The models to fit. Each brings those it is tested against; `A` and `M1a` give test 1."""
    codon_frequencies: Annotated[
        Frequencies, in_any_case(get_args(Frequencies), fequal="equal")
    ] = "F3x4"
    """How codon frequencies are counted from each gene."""
    genetic_code: GeneticCode = 1
    """The NCBI number of the genetic code, such as 2 for vertebrate mitochondria."""
    fdr: Annotated[float, Field(gt=0, lt=1)] = 0.05
    """The false discovery rate at which a test is significant."""
    merged_foreground: Literal["skip", "test"] = "skip"
    """What to do where missing taxa join a foreground branch to a background one."""
    unmatched_sequences: Literal["skip", "drop"] = "skip"
    """Skip a gene with a sequence that is not on the tree, or drop that sequence alone."""
    min_taxa: Annotated[int, Field(ge=3)] = 3
    """Skip genes with fewer sequences."""
    max_stops: Annotated[int, Field(ge=0)] | None = 2
    """Skip a gene if a sequence has more stop codons inside it. Fewer are masked."""
    clean_data: bool = False
    """Leave out every column with a gap or an ambiguous base, as codeml's `cleandata = 1` does."""
    diagnose: bool = True
    """Check each gene with p <= `fdr` for signs of a false hit, and find an interval for omega2."""
    sites: Literal["all", "candidates"] = "all"
    """Write site probabilities for all tests, or only for those with p <= `fdr`."""
    reference_taxon: str | None = None
    """The taxon whose positions and residues `sites.tsv` shows. Default: each gene's first."""
    random_starts: Annotated[int, Field(ge=0, le=1000)] = 0
    """Random starts per model, beyond the default search."""
    batches: Annotated[int, Field(ge=1, le=900)] | None = None
    """The number of jobs. Default: from the size of the alignments. Results do not depend on it."""

    @property
    def fitted(self) -> set[str]:
        brought = {other for name in self.models for other in _BRINGS.get(name, ())}
        return (set(self.models) | brought) - {"A"}

    @property
    def needs_foreground(self) -> bool:
        return bool(self.fitted & {"A_alt", "two_ratio", "two_ratio_null"})


def effort(settings: Settings) -> int:
    """Roughly how many times as long a gene takes as with the default settings."""
    work = (20 if settings.foreground == ["each"] else 1) + 10 * ("M7" in settings.fitted)
    return work * (1 + settings.random_starts)


def n_batches(settings: Settings, sizes: Mapping[Path, int]) -> int:
    """The root of the expected seconds, which keeps both a job's start and its length modest.

    It is even, for two cores. A size of 0 is that of a file yet to be made or downloaded.
    """
    if settings.batches:
        return settings.batches
    is_archive = any(".tar" in path.suffixes or path.suffix in (".zip", ".tgz") for path in sizes)
    volume = sum(
        (size or 2e5) * (6 if path.suffix in _PACKED else 1) for path, size in sizes.items()
    )
    wanted = 2 * max(1, round((volume * effort(settings) / 4e5) ** 0.5 / 2))
    return int(min(wanted, 400, 400 if is_archive else max(1, len(sizes) - 1)))


class Experiment(NamedTuple):
    """One of the paper's simulations, on a stand-in tree."""

    kind: str
    scheme: str  # of the foreground; or the model that generates all sites
    taxa: int = 8
    branch: str = "central"
    codons: int = 200
    length: float = 0.1  # of the foreground, in synonymous substitutions per synonymous site
    neighbours: int = 0  # branches beside the foreground that follow scheme V


_PLACES = [(taxa, branch) for taxa in (8, 16) for branch in ("central", "tip")]
EXPERIMENTS = [
    Experiment("calibration", "M1a"),
    *(Experiment("calibration", "A_null", *place) for place in _PLACES),
    Experiment("calibration", "A_null", codons=3000),
    *(Experiment("false_positives", scheme, *place) for scheme in "XYZ" for place in _PLACES),
    *(Experiment("false_positives", "X", 16, "inner", 200, 0.05, n) for n in (2, 3)),
    *(Experiment("power", scheme, *place) for scheme in "UV" for place in _PLACES),
    *(Experiment("power", "V", 16, "inner", 200, length) for length in (0.05, 0.15, 0.45)),
    Experiment("power", "V", 16, "inner", 600, 0.15),
    Experiment("power", "V_doubled", 16, "inner", 200, 0.15),
]
