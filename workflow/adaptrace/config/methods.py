"""The methods that a configuration can name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adaptrace.codon import settings as codon
from adaptrace.demo import settings as demo
from adaptrace.mk import settings as mk
from adaptrace.population import settings as population
from adaptrace.settings import Section


@dataclass(frozen=True)
class Method:
    summary: str
    inputs: type[Section]
    settings: type[Section]
    starter: dict[str, object]  # the inputs that `adaptrace init` fills in
    check: Callable[[Any, Any], None] = lambda _inputs, _settings: None
    batches: Callable[[Any, Mapping[Path, int]], int] = lambda _settings, _sizes: 1


METHODS = {
    "population_sites": Method(
        "count polymorphism and divergence at 0-fold and 4-fold sites",
        population.Inputs,
        population.Settings,
        {
            "reference": "genome.fa",
            "annotation": "genes.gff3",
            "vcf": "calls.vcf.gz",
            "ancestor": "ancestor.fa",
        },
        population.check,
        population.n_batches,
    ),
    "mk_regression": Method(
        "find the features that go with faster adaptation",
        mk.Inputs,
        mk.Settings,
        {"counts": "genes.tsv"},
        mk.check,
    ),
    "branch_site": Method(
        "find genes and codons under positive selection on chosen branches",
        codon.Inputs,
        codon.Settings,
        {"alignments": "alignments/", "tree": "species.nwk"},
        batches=codon.n_batches,
    ),
    "simulate": Method(
        "simulate a study with known truth, or run a paper's experiments",
        demo.Inputs,
        demo.Settings,
        {},
        batches=demo.n_batches,
    ),
}
