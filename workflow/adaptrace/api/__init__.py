"""One function per method, from paths or frames to the result tables, with no Snakemake.

Keyword arguments are the method's inputs and settings, as in a configuration. Bad input raises
`adaptrace.UserError`.
"""

import tempfile
from collections.abc import Mapping
from itertools import product
from pathlib import Path

from adaptrace.api.arguments import prepared
from adaptrace.api.results import (
    BranchSite,
    Comparison,
    ExpressionLandscape,
    ExpressionModes,
    GammaMap,
    MkRegression,
)
from adaptrace.api.simulations import write_design
from adaptrace.codon.gather import Gathered
from adaptrace.codon.genes import list_genes
from adaptrace.codon.scan import scan_genes
from adaptrace.comparison.table import compare
from adaptrace.config.document import defaults
from adaptrace.evidence import analysis as joining
from adaptrace.evidence.settings import TABLES
from adaptrace.expression import landscape
from adaptrace.expression.gather import gather
from adaptrace.expression.modes import Plan, run_tasks
from adaptrace.gamma.analysis import read_study
from adaptrace.gamma.packing import Problem
from adaptrace.gamma.sampler import sample
from adaptrace.gamma.tables import result_tables
from adaptrace.mk import regression
from adaptrace.mk.groups import analysis as groups
from adaptrace.mk.predict import site_predictions
from adaptrace.orthologs.pipeline import Orthologs, prepare_orthologs
from adaptrace.population import pipeline
from adaptrace.population.pipeline import PopulationSites


def population_sites(**arguments: object) -> PopulationSites:
    """Count polymorphism and divergence at 0-fold and 4-fold sites.

    The result has the frames `genes`, `filters`, `spectra` and `sites`, and the text `summary`.

    >>> flies = population_sites(reference="dm6.fa", annotation="genes.gff3", vcf="calls.vcf.gz",
    ...                          ancestor="ancestor.fa", min_derived_frequency=0.5)
    """
    with prepared("population_sites", arguments) as (inputs, settings):
        return pipeline.run(inputs, settings)


def orthologs(**arguments: object) -> Orthologs:
    """Make masked codon alignments, and a matrix of counts, from orthogroups.

    The result has the frames `groups`, `genes`, `species`, `masked`, `id_map` and `matrix`, the
    text `summary`, and `alignments`, from each group to its FASTA text. It can stand for the
    `alignments` of `branch_site`, and for the `matrix` of the expression methods.

    >>> fish = orthologs(orthogroups="Orthogroups.tsv", cds="cds/", counts="counts/")
    >>> scan = branch_site(alignments=fish, tree="species.nwk")
    """
    with prepared("orthologs", arguments) as (inputs, settings):
        return prepare_orthologs(inputs, settings)


def mk_regression(
    *,
    feature_sources: Mapping[str, object] | None = None,
    predict_sites: bool = False,
    seed: int | None = None,
    **arguments: object,
) -> MkRegression:
    """Fit the MK regression.

    Give `sites` (a path, or the result of `population_sites`), or `counts`, or `functional` and
    `neutral`. A frame can stand wherever a table's path does, and a series indexed by gene for
    a feature. `feature_sources` is the
    configuration's `inputs.features`, and `features` the setting of that name. With
    `predict_sites`, the result also has omega_a for each functional site.

    The result has the frames `fits`, `coefficients`, `maxima`, `features`, `correlations`,
    `pooled`, `gc_conservative`, `genes` and `coverage`, and the text `summary`.

    >>> fit = mk_regression(sites=flies, feature_sources={"tau": "genes.tsv"})
    """
    with prepared("mk_regression", arguments, features=dict(feature_sources or {})) as (
        inputs,
        settings,
    ):
        result = regression.run(inputs, settings, _seed(seed))
        sites = None
        if predict_sites and not inputs.counts:
            sites = site_predictions(
                inputs, result.genes, result.coefficients, result.features
            ).read_pandas(use_threads=False)
    return MkRegression(**vars(result), sites=sites)


def mk_groups(*, seed: int | None = None, **arguments: object) -> groups.MkGroups:
    """Compare alpha and omega_a between groups of genes.

    Give `sites` (a path, or the result of `population_sites`, which brings its spectra) or
    `counts`. `features` says where features come from, as `inputs.features` does.

    The result has the frames `contrasts`, `estimates`, `bootstrap`, `spectra`, `members`,
    `balance`, `distributions`, `enrichment`, `genes`, `linear` and `coverage`, and the text
    `summary`.

    >>> found = mk_groups(counts="genes.tsv", contrasts={
    ...     "hubs": {"feature": "degree", "high": 10, "low": 1, "match": ["expression", "tau"]}})
    """
    if isinstance(sites := arguments.get("sites"), PopulationSites) and len(sites.spectra):
        arguments.setdefault("spectra", sites.spectra)
    with prepared("mk_groups", arguments) as (inputs, settings):
        return groups.run(inputs, settings, _seed(seed))


def branch_site(*, seed: int | None = None, **arguments: object) -> BranchSite:
    """Test codon alignments for positive selection on chosen branches.

    The result has a frame for each table, such as `tests`, `fits`, `sites` and `hits`, and the text
    `summary`.

    >>> scan = branch_site(alignments="genes/", tree="species.nwk", foreground=["Human"])
    """
    with (
        prepared("branch_site", arguments) as (inputs, settings),
        tempfile.TemporaryFile() as spool,
        tempfile.TemporaryFile() as lines,
    ):
        genes = list_genes(inputs, settings, spool)
        outcomes = scan_genes(genes, spool, settings, _seed(seed), lines)
        found = Gathered([(outcomes, lines)], settings)
        return BranchSite(
            **found.tables,
            sites=found.site_frame(of_site_models=False),
            site_model_sites=found.site_frame(of_site_models=True),
            summary=found.summary,
        )


def gammamap(
    *,
    seed: int | None = None,
    threads: int = 1,
    checkpoint: Path | str | None = None,
    **arguments: object,
) -> GammaMap:
    """Estimate the distribution of fitness effects, and selection on each codon in each lineage.

    Give `alignments` and `lineages`; or `populations`, from names to results of
    `population_sites`. With a `checkpoint` path, a second call goes on where the first stopped.

    The result has the frames `parameters`, `sites`, `genes`, `dfe` and those of correlations, the
    text `summary`, `converged`, and `draws`, which `arviz.from_dict` takes as the posterior.

    >>> flies = gammamap(alignments="loci/", lineages={"mel": "dmel_", "sim": "dsim_"}, threads=4)
    """
    with prepared("gammamap", arguments) as (inputs, settings):
        problem = Problem.of(read_study(inputs, settings, _seed(seed)), settings, _seed(seed))
        draws = sample(problem, threads, Path(checkpoint) if checkpoint else None)
        return GammaMap(**result_tables(draws), converged=draws.is_converged, draws=draws.arrays)


def expression_modes(*, seed: int | None = None, **arguments: object) -> ExpressionModes:
    """Test each gene's expression for constraint, and for shifts between regimes.

    The result has a frame for each table, such as `genes`, `shifts` and `power`, and the text
    `summary`.

    >>> modes = expression_modes(matrix="liver.tsv", tree="species.nwk", transform="log2",
    ...                          regimes={"primates": {"clade": ["human", "marmoset"]}})
    """
    with prepared("expression_modes", arguments) as (inputs, settings):
        plan = Plan.of(inputs, settings, _seed(seed))
        return ExpressionModes(**gather(plan, dict(run_tasks(plan.tasks(None))), inputs.gene_sets))


def expression_landscape(*, seed: int | None = None, **arguments: object) -> ExpressionLandscape:
    """Estimate drift and stabilising selection from the divergence of expression.

    The result has the frames `parameters`, `genes`, `pairs` and `windows`, and the text `summary`.

    >>> fit = expression_landscape(matrix="liver.tsv", tree="species.nwk", transform="log2")
    """
    with prepared("expression_landscape", arguments) as (inputs, settings):
        found = landscape.run(inputs, settings, _seed(seed))
    del found["shown"]
    return ExpressionLandscape(**found)


_METHOD_OF = {
    PopulationSites: "population_sites",
    MkRegression: "mk_regression",
    groups.MkGroups: "mk_groups",
    BranchSite: "branch_site",
    GammaMap: "gammamap",
    ExpressionModes: "expression_modes",
    ExpressionLandscape: "expression_landscape",
}


def evidence(*, analyses: object, **arguments: object) -> joining.Evidence:
    """Join analyses by gene and lineage, and test whether protein and expression change together.

    `analyses` are the results of the other functions, by name or in a list, or folders of results.
    The result has the frames `genes`, `links`, `codons`, `agreement` and `ids`, and the text
    `summary`.

    >>> both = evidence(analyses={"codons": scan, "liver": modes})
    """
    listed = analyses if isinstance(analyses, list | tuple) else [analyses]
    pairs = list(analyses.items() if isinstance(analyses, Mapping) else product([None], listed))
    compares_codons = {BranchSite, GammaMap} <= {type(own) for _, own in pairs} or any(
        type(own) not in _METHOD_OF for _, own in pairs
    )
    sources = []
    for name, own in pairs:
        if method := _METHOD_OF.get(type(own)):
            keys = [key for key in TABLES[method] if key != "sites" or compares_codons]
            own = {"name": name or method, "method": method} | {k: getattr(own, k) for k in keys}
        elif name and isinstance(own, str | Path):
            own = {"name": name, "folder": own}
        sources.append(own)
    with prepared("evidence", arguments | {"analyses": sources}) as (inputs, settings):
        return joining.run(inputs, settings)


def comparison(**arguments: object) -> Comparison:
    """Set a paper's published values beside ours, with a verdict on each.

    >>> comparison(paper="zhang_2005",
    ...            tables={"lysozyme": {"tests": scan.tests, "other_tests": scan.other_tests}})
    """
    with prepared("comparison", arguments) as (inputs, settings):
        return Comparison(**compare(inputs, settings))


def simulate(
    folder: Path | str, *, seed: int | None = None, **arguments: object
) -> dict[str, Path]:
    """Write a simulated study, or the tables of a paper's experiments, and return the paths.

    >>> study = simulate("study", genes=500)
    >>> population_sites(reference=study["reference"], vcf=study["vcf"], ...)
    """
    with prepared("simulate", arguments) as (inputs, settings):
        return write_design(folder, inputs, settings, _seed(seed))


def _seed(seed: int | None) -> int:
    return defaults().seed if seed is None else seed
