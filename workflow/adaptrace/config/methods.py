"""The methods that a configuration can name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adaptrace.codon import settings as codon
from adaptrace.comparison import settings as comparison
from adaptrace.demo import settings as demo
from adaptrace.evidence import settings as evidence
from adaptrace.expression import settings as expression
from adaptrace.gamma import settings as gammamap
from adaptrace.mk import settings as mk
from adaptrace.mk.groups import settings as groups
from adaptrace.orthologs import settings as orthologs
from adaptrace.population import settings as population
from adaptrace.settings import Section


@dataclass(frozen=True)
class Method:
    summary: str
    inputs: type[Section]
    settings: type[Section]
    starter: dict[str, object]  # the keys that `adaptrace init` fills in
    check: Callable[[Any, Any], None] = lambda _inputs, _settings: None
    batches: Callable[[Any, Mapping[Path, int]], int] = lambda _settings, _sizes: 1
    # Of its outputs, from those of its inputs, so that a reader's batches can be set beforehand.
    sizes: Callable[[Any, Mapping[Path, int]], dict[str, int]] = lambda _inputs, _sizes: {}


_EXPRESSION_STARTER: dict[str, object] = {
    "matrix": "expression.tsv",
    "tree": "species.nwk",
    "transform": "log2",
}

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
    "orthologs": Method(
        "make codon alignments and an expression matrix from orthogroups",
        orthologs.Inputs,
        orthologs.Settings,
        {"orthogroups": "Orthogroups.tsv", "cds": "cds/"},
        orthologs.check,
        orthologs.n_batches,
        orthologs.expected_sizes,
    ),
    "mk_regression": Method(
        "find the features that go with faster adaptation",
        mk.Inputs,
        mk.Settings,
        {"counts": "genes.tsv"},
        mk.check,
    ),
    "mk_groups": Method(
        "compare the rate of adaptation between groups of genes",
        groups.Inputs,
        groups.Settings,
        {"counts": "genes.tsv"},
        groups.check,
    ),
    "branch_site": Method(
        "find genes and codons under positive selection on chosen branches",
        codon.Inputs,
        codon.Settings,
        {"alignments": "alignments/", "tree": "species.nwk"},
        batches=codon.n_batches,
    ),
    "gammamap": Method(
        "estimate selection on each codon in each lineage, from polymorphism and divergence",
        gammamap.Inputs,
        gammamap.Settings,
        {"alignments": "alignments/", "lineages": {"mel": "dmel_", "sim": "dsim_", "yak": "dyak_"}},
        gammamap.check,
    ),
    "expression_modes": Method(
        "find genes whose expression is constrained, or has shifted in some lineages",
        expression.ModesInputs,
        expression.ModesSettings,
        _EXPRESSION_STARTER,
        expression.check_modes,
        expression.n_batches,
    ),
    "expression_landscape": Method(
        "estimate drift and stabilising selection on expression, from all genes together",
        expression.LandscapeInputs,
        expression.LandscapeSettings,
        _EXPRESSION_STARTER,
    ),
    "evidence": Method(
        "join analyses by gene and lineage, and link protein change to expression shifts",
        evidence.Inputs,
        evidence.Settings,
        {"analyses": ["results/branch_site", "results/expression_modes"]},
    ),
    "comparison": Method(
        "set a paper's published values beside ours, as `reproduce` does",
        comparison.Inputs,
        comparison.Settings,
        {"paper": "zhang_2005"},
    ),
    "simulate": Method(
        "simulate a study with known truth, or run a paper's experiments",
        demo.Inputs,
        demo.Settings,
        {},
        demo.check,
        demo.n_batches,
    ),
}
