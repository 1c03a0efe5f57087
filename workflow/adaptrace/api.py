"""One function per method, from paths or frames to the result tables, with no Snakemake.

Keyword arguments are the method's inputs and settings, as in a configuration. Bad input raises
`adaptrace.UserError`.
"""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import pandas as pd
from threadpoolctl import threadpool_limits

from adaptrace.array_types import Floats
from adaptrace.codon import experiments
from adaptrace.codon.gather import Gathered
from adaptrace.codon.genes import list_genes
from adaptrace.codon.scan import scan_genes
from adaptrace.comparison.table import compare
from adaptrace.config.claims import claim, read_claims
from adaptrace.config.document import defaults
from adaptrace.config.methods import METHODS
from adaptrace.config.validation import Problems
from adaptrace.demo.alignments import write_alignments
from adaptrace.demo.bird import write_bird
from adaptrace.demo.clade import write_study
from adaptrace.demo.databases import write_databases
from adaptrace.demo.expression import write_expression
from adaptrace.demo.fish import write_fish
from adaptrace.demo.settings import n_batches
from adaptrace.errors import UserError, examples
from adaptrace.evidence import analysis as joining
from adaptrace.evidence.settings import TABLES
from adaptrace.expression import landscape
from adaptrace.expression.experiments import SIMULATIONS
from adaptrace.expression.gather import gather
from adaptrace.expression.modes import Plan, run_tasks
from adaptrace.formats.files import atomic
from adaptrace.formats.tables import write_results
from adaptrace.gamma.analysis import read_study
from adaptrace.gamma.experiments import write_flies
from adaptrace.gamma.packing import Problem
from adaptrace.gamma.sampler import sample
from adaptrace.gamma.tables import result_tables
from adaptrace.mk import regression
from adaptrace.mk import simulate as mk_simulate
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
    with _prepared("population_sites", arguments) as (inputs, settings):
        return pipeline.run(inputs, settings)


def orthologs(**arguments: object) -> Orthologs:
    """Make masked codon alignments, and a matrix of counts, from orthogroups.

    The result has the frames `groups`, `genes`, `species`, `masked`, `id_map` and `matrix`, the
    text `summary`, and `alignments`, from each group to its FASTA text. It can stand for the
    `alignments` of `branch_site`, and for the `matrix` of the expression methods.

    >>> fish = orthologs(orthogroups="Orthogroups.tsv", cds="cds/", counts="counts/")
    >>> scan = branch_site(alignments=fish, tree="species.nwk")
    """
    with _prepared("orthologs", arguments) as (inputs, settings):
        return prepare_orthologs(inputs, settings)


@dataclass(frozen=True)
class MkRegression(regression.Regression):
    """The result tables of `mk_regression`. `sites` is None unless it was asked for."""

    sites: pd.DataFrame | None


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
    with _prepared("mk_regression", arguments, features=dict(feature_sources or {})) as (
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
    with _prepared("mk_groups", arguments) as (inputs, settings):
        return groups.run(inputs, settings, _seed(seed))


@dataclass(frozen=True)
class BranchSite:
    """The result tables of `branch_site`."""

    tests: pd.DataFrame
    fits: pd.DataFrame
    sites: pd.DataFrame
    genes: pd.DataFrame
    hits: pd.DataFrame
    lineages: pd.DataFrame
    selected_sites: pd.DataFrame
    other_tests: pd.DataFrame
    site_model_sites: pd.DataFrame
    sequences: pd.DataFrame
    stops: pd.DataFrame
    branches: pd.DataFrame
    summary: str


def branch_site(*, seed: int | None = None, **arguments: object) -> BranchSite:
    """Test codon alignments for positive selection on chosen branches.

    The result has a frame for each table, such as `tests`, `fits`, `sites` and `hits`, and the text
    `summary`.

    >>> scan = branch_site(alignments="genes/", tree="species.nwk", foreground=["Human"])
    """
    with (
        _prepared("branch_site", arguments) as (inputs, settings),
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


@dataclass(frozen=True)
class GammaMap:
    """The result tables of `gammamap`. Each array of `draws` is (chains, draws, ...)."""

    parameters: pd.DataFrame
    sites: pd.DataFrame
    genes: pd.DataFrame
    dfe: pd.DataFrame
    correlations: pd.DataFrame
    autocorrelation: pd.DataFrame
    lineage_correlations: pd.DataFrame
    traces: pd.DataFrame
    summary: str
    converged: bool
    draws: dict[str, Floats]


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
    with _prepared("gammamap", arguments) as (inputs, settings):
        problem = Problem.of(read_study(inputs, settings, _seed(seed)), settings, _seed(seed))
        draws = sample(problem, threads, Path(checkpoint) if checkpoint else None)
        return GammaMap(**result_tables(draws), converged=draws.is_converged, draws=draws.arrays)


@dataclass(frozen=True)
class ExpressionModes:
    """The result tables of `expression_modes`."""

    genes: pd.DataFrame
    shifts: pd.DataFrame
    samples: pd.DataFrame
    left_out: pd.DataFrame
    power: pd.DataFrame
    permutations: pd.DataFrame
    overlaps: pd.DataFrame
    sex_overlaps: pd.DataFrame
    enrichment: pd.DataFrame
    pca: pd.DataFrame
    clusters: pd.DataFrame
    divergence: pd.DataFrame
    divergence_fits: pd.DataFrame
    summary: str


def expression_modes(*, seed: int | None = None, **arguments: object) -> ExpressionModes:
    """Test each gene's expression for constraint, and for shifts between regimes.

    The result has a frame for each table, such as `genes`, `shifts` and `power`, and the text
    `summary`.

    >>> modes = expression_modes(matrix="liver.tsv", tree="species.nwk", transform="log2",
    ...                          regimes={"primates": {"clade": ["human", "marmoset"]}})
    """
    with _prepared("expression_modes", arguments) as (inputs, settings):
        plan = Plan.of(inputs, settings, _seed(seed))
        return ExpressionModes(**gather(plan, dict(run_tasks(plan.tasks(None))), inputs.gene_sets))


@dataclass(frozen=True)
class ExpressionLandscape:
    """The result tables of `expression_landscape`. `parameters` is the file summary.tsv."""

    parameters: pd.DataFrame
    genes: pd.DataFrame
    pairs: pd.DataFrame
    windows: pd.DataFrame
    samples: pd.DataFrame
    summary: str


def expression_landscape(*, seed: int | None = None, **arguments: object) -> ExpressionLandscape:
    """Estimate drift and stabilising selection from the divergence of expression.

    The result has the frames `parameters`, `genes`, `pairs` and `windows`, and the text `summary`.

    >>> fit = expression_landscape(matrix="liver.tsv", tree="species.nwk", transform="log2")
    """
    with _prepared("expression_landscape", arguments) as (inputs, settings):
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
    with _prepared("evidence", arguments | {"analyses": sources}) as (inputs, settings):
        return joining.run(inputs, settings)


@dataclass(frozen=True)
class Comparison:
    """The result of `comparison`."""

    comparison: pd.DataFrame
    summary: str


def comparison(**arguments: object) -> Comparison:
    """Set a paper's published values beside ours, with a verdict on each.

    >>> comparison(paper="zhang_2005",
    ...            tables={"lysozyme": {"tests": scan.tests, "other_tests": scan.other_tests}})
    """
    with _prepared("comparison", arguments) as (inputs, settings):
        return Comparison(**compare(inputs, settings))


def simulate(
    folder: Path | str, *, seed: int | None = None, **arguments: object
) -> dict[str, Path]:
    """Write a simulated study, or the tables of a paper's experiments, and return the paths.

    >>> study = simulate("study", genes=500)
    >>> population_sites(reference=study["reference"], vcf=study["vcf"], ...)
    """
    seed = _seed(seed)
    with _prepared("simulate", arguments) as (inputs, settings):
        names = {
            key: name
            for step in defaults().steps["simulate"].values()
            for key, name in step.results.items()
            if step.design == settings.design and not name.startswith("figures/")
        }
        paths = {key: Path(folder, name) for key, name in names.items()}
        folder = Path(folder).resolve()
        targets = {folder / name for name in names.values()}
        if foreign := sorted(path for path in targets - read_claims(folder).paths if path.exists()):
            raise UserError(
                f"simulate would replace {examples(foreign, 3)}.\nChoose another folder."
            )
        claim(folder, "simulate", targets)
        if settings.design == "clade":
            write_study(settings, seed, paths)
            write_databases(settings, seed, paths)
            write_alignments(settings, seed, paths)
            write_expression(settings, seed, paths)
        elif settings.design == "bird":
            write_bird(settings, seed, paths)
        elif settings.design == "fish":
            write_fish(settings.orthogroups, seed, paths)
        elif settings.design == "gammamap":
            write_flies(settings.loci, settings.scenario, seed, paths)
        elif settings.design in SIMULATIONS:
            write_results(
                SIMULATIONS[settings.design](inputs.tree, settings.replicates, seed), paths
            )
        elif settings.design == "branch_site":
            replicates = pd.concat(
                experiments.run_experiment(number, settings.replicates, seed)
                for number in range(n_batches(settings, {}))
            )
            write_results(experiments.results(replicates), paths)
        else:
            estimates = pd.concat(
                mk_simulate.run_experiment(number, settings.replicates, settings.sites, seed)
                for number in range(n_batches(settings, {}))
            )
            write_results(mk_simulate.results(estimates), paths)
    return paths


def _seed(seed: int | None) -> int:
    return defaults().seed if seed is None else seed


@contextmanager
def _prepared(
    name: str, arguments: Mapping[str, object], **own_inputs: object
) -> Iterator[tuple[Any, Any]]:
    """Checked inputs and settings. Frames become files, so that one reader checks every table."""
    method, problems = METHODS[name], Problems()
    input_keys = set(method.inputs.model_fields) - set(own_inputs)
    given = {key: value for key, value in arguments.items() if key in input_keys} | own_inputs
    rest = {key: value for key, value in arguments.items() if key not in input_keys}
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        settings = problems.validate(method.settings, rest, "")
        inputs = problems.validate(method.inputs, _as_files(given, Path(folder)), "")
        if not problems.found:
            try:
                method.check(inputs, settings)
            except ValueError as error:
                problems.add("", error)
        try:
            problems.raise_any(f"The call of {name}")
            yield inputs, settings
        except UserError as error:
            # Name a frame by its argument, not by the file that it became.
            raise UserError(str(error).replace(f"{folder}/", "the frame ")) from None


def _as_files(value: object, path: Path) -> object:
    if isinstance(value, list):
        return [
            _as_files(item, path.with_name(f"{path.name}_{n}")) for n, item in enumerate(value, 1)
        ]
    if isinstance(value, dict):
        return {key: _as_files(item, path / quote(str(key), " ")) for key, item in value.items()}
    if isinstance(value, PopulationSites):
        (value.write_codons if path.parent.name == "populations" else value.write_sites)(path)
        return path
    if isinstance(value, Orthologs):
        if path.name == "alignments":
            return value.write_alignments(path.with_suffix(".zip"))
        value = value.id_map if path.name == "id_map" else value.matrix
    if isinstance(value, pd.Series):
        value = value.rename_axis("gene").to_frame(unquote(path.name))
    if isinstance(value, pd.DataFrame):
        keeps_ids = value.index.name is not None or not pd.api.types.is_integer_dtype(value.index)
        with atomic(path) as scratch:
            value.to_csv(scratch, sep="\t", index=keeps_ids, na_rep="NA")
        return path
    return value
