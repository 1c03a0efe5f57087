"""Where the checkout and the reference material are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("ADAPTRACE_SHARED", ROOT.parent / "shared"))
GENOMES = SHARED / "data" / "genome"
GENE_TABLES = {
    "fly": (SHARED / "data/mk/drosophila/genes_ZI.tsv", ["log_expr", "tau", "recomb"]),
    "human": (SHARED / "data/mk/human/genes_AFR.tsv", ["log_expr", "tau", "log1p_ppi", "vip"]),
}
CODONS = SHARED / "data" / "codon"
PRIMATES = {
    "alignments": CODONS / "scan_primates/*.tar.gz",
    "tree": CODONS / "scan_primates/foreground.nwk",
}
YEAST = {"alignments": CODONS / "scan_yeast/genes", "tree": CODONS / "scan_yeast/foreground.nwk"}
EXPRESSION = SHARED / "data" / "expression"
FLIES = {
    "tree": EXPRESSION / "drosophila9/drosophila9.newick",
    "regimes": EXPRESSION / "drosophila9/regime_tworegime.csv",
}
MAMMALS = {
    "tree": EXPRESSION / "mammals17/derived/mammals17.newick",
    "regimes": EXPRESSION / "mammals17/derived/regime_primate.csv",
}
FLY_HEADS = FLIES | {"matrix": EXPRESSION / "drosophila9/rda/MaleHead.rda", "transform": "none"}
LIVERS = MAMMALS | {
    "matrix": EXPRESSION / "mammals17/liver.exp_matrix.txt",
    "transform": "log2",
    "pseudocount": 0.01,
}
MTB = {
    "reference": GENOMES / "mtb/ref.fasta",
    "annotation": GENOMES / "mtb/Mtb_H37Rv_NCBI_Annot.gff",
    "vcf": GENOMES / "mtb/lee_2015.vcf.gz",
    "ancestor": GENOMES / "mtb/ref.fasta",
}
