"""Each method's inputs and settings at a given size. Each function runs in a process of its own."""

import numpy as np

import adaptrace
from tests.benchmarks import codon_inputs, expression_inputs
from tests.benchmarks.orthologs import SETTINGS, tiled
from tests.unit import evidence_data
from tests.verification.gene_simulation import SPECIES, simulate_genes

FIXED_SWEEPS = {"chains": 2, "warmup": 60, "max_sweeps": 40}


def _genome(folder, genes, seed):
    only_the_genome = {"annotated": 20, "alignments": 1, "resequenced": 1, "expressed": 1}
    study = adaptrace.simulate(folder, seed=seed, genes=genes, **only_the_genome)
    raw = {key: study[key] for key in ("reference", "annotation", "vcf", "ancestor", "callable")}
    return raw, study["gene_table"]


def population_sites(folder, genes, seed):
    return _genome(folder, genes, seed)[0], {}


def mk_regression(folder, genes, seed):
    raw, table = _genome(folder, genes, seed)
    adaptrace.population_sites(**raw).write_sites(folder / "sites.parquet")
    features = dict.fromkeys(["expression", "tau", "recombination"], table)
    return {"sites": folder / "sites.parquet", "features": features}, {}


def mk_groups(folder, genes, seed):
    table = simulate_genes(np.random.default_rng(seed), genes, *SPECIES["fly-like"][1:])
    table.to_csv(folder / "genes.tsv", sep="\t", index=False)
    contrasts = {"halves": "causal", "matched": {"feature": "causal", "match": ["null"]}}
    return {"counts": folder / "genes.tsv"}, {"contrasts": contrasts}


def branch_site(folder, genes, seed):
    if genes == 1:
        return codon_inputs.simulated_gene(folder, 8, 200, seed), {}
    return codon_inputs.simulated_scan(folder, genes, seed), {}


def gammamap(folder, loci, seed):
    files = adaptrace.simulate(folder, design="gammamap", loci=loci, seed=seed)
    lineages = {name: name for name in ("mel", "sim", "yak")}
    return {"alignments": files["alignments"]}, {"lineages": lineages} | FIXED_SWEEPS


def expression_modes(folder, genes, seed):
    files = expression_inputs.study(folder, genes, 10, seed)
    return files, {"transform": files.pop("transform")}


expression_landscape = expression_modes


def orthologs(folder, groups, seed):
    drawn = min(groups, 50)
    study = adaptrace.simulate(folder / "fish", design="fish", orthogroups=drawn, seed=seed)
    return tiled(study, folder, groups // drawn), SETTINGS


def evidence(folder, genes, seed):
    sources = evidence_data.both_sources(
        evidence_data.draw_genes(genes, np.random.default_rng(seed), link=0.2)
    )
    return {"analyses": evidence_data.write_folders(sources, folder)}, {}
