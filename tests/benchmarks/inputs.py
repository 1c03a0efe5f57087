"""Inputs for the benchmarks. Each function runs in a process of its own."""

import shutil

import numpy as np
import pyarrow as pa
import pysam
from pyarrow import csv

import adaptrace
from adaptrace.mk.simulate import simulate_sites
from tests.locations import MTB


def _write_sites(path, labels, features):
    """As the original program's documentation shows them: 0.0 or 1.0, and three decimals."""
    columns = [pa.array(["0.0", "1.0"]).take(line.view(np.int8)) for line in labels]
    names = ["div_label", "poly_label", *(f"feature_{i + 1}" for i in range(len(features)))]
    with path.open("wb") as file:
        file.write("\t".join(names).encode() + b"\n")
        options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
        csv.write_csv(pa.table([*columns, *features.round(3)], names), file, options)


def site_files(folder, n_sites, seed):
    rng = np.random.default_rng(seed)
    gamma = np.array([-8, *rng.normal(0, 0.5, 2)])
    sites, neutral = simulate_sites(n_sites, np.array([-2, 1, -0.2]), gamma, 0.4, rng)
    paths = {"functional": folder / "functional.tsv", "neutral": folder / "neutral.tsv"}
    _write_sites(paths["functional"], sites.labels, sites.features)
    labels = np.stack([rng.permutation(n_sites) < count for count in neutral[1:]])
    _write_sites(paths["neutral"], labels, np.empty((0, n_sites)))
    return paths


def _index_for_peer(paths):
    """mkado needs indexes, and its time does not include making them."""
    pysam.faidx(str(paths["reference"]))
    for key in ("vcf", "outgroup_vcf"):
        pysam.tabix_index(str(paths[key]), preset="vcf", force=True)
    return {key: paths[key] for key in ("reference", "annotation", "vcf", "outgroup_vcf")}


def mtb_for_peer(folder):
    """The reference is the ancestor, which mkado takes as an outgroup VCF with no records."""
    paths = {key: shutil.copyfile(path, folder / path.name) for key, path in MTB.items()}
    paths["outgroup_vcf"] = folder / "outgroup.vcf.gz"
    with pysam.BGZFile(str(paths["outgroup_vcf"]), "wb") as file:
        file.write(
            b"##fileformat=VCFv4.2\n##contig=<ID=MTB_anc>\n"
            b'##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
            b"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\toutgroup\n"
        )
    return _index_for_peer(paths)


def synthetic_for_peer(folder, seed):
    """2,000 genes, 20 diploids, about 200,000 SNPs and 100,000 differences."""
    settings = {"genes": 2000, "samples": 20, "spacer": 200, "noncoding_snps": 0.075}
    return _index_for_peer(adaptrace.simulate(folder, seed=seed, divergence=0.03, **settings))
