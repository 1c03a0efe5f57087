"""Every reader of a user's file, with a small clean sample and its result as plain values."""

import tempfile
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from adaptrace import UserError
from adaptrace.config.document import read_config
from adaptrace.evidence.names import through_map
from adaptrace.expression.regimes import paintings_of
from adaptrace.expression.settings import CommonInputs, CommonSettings
from adaptrace.expression.study import read_study, samples_table
from adaptrace.features.expression import read_levels
from adaptrace.features.genes import read_gene_feature
from adaptrace.features.residues import read_residues
from adaptrace.features.settings import FeatureSource
from adaptrace.formats.alignments import parse_alignment
from adaptrace.formats.annotation import read_annotation
from adaptrace.formats.bed import read_bed
from adaptrace.formats.chains import read_chain
from adaptrace.formats.counts import read_counts
from adaptrace.formats.dbnsfp import read_dbnsfp
from adaptrace.formats.fasta import read_fasta
from adaptrace.formats.gene_files import gene_files
from adaptrace.formats.gene_sets import read_gene_list, read_gene_sets
from adaptrace.formats.genetic_maps import read_genetic_map
from adaptrace.formats.labelled_sites import read_labelled_sites
from adaptrace.formats.maf import read_maf
from adaptrace.formats.newick import read_tree
from adaptrace.formats.orthogroups import read_orthogroups
from adaptrace.formats.paf import read_alignment
from adaptrace.formats.read_counts import read_counts as read_read_counts
from adaptrace.formats.sexes import read_sexes
from adaptrace.formats.sift import read_sift
from adaptrace.formats.site_lists import read_site_list
from adaptrace.formats.tracks import read_track
from adaptrace.formats.vcf import open_vcf
from adaptrace.genetics.contigs import Aliases
from tests.unit import tiny


class Reader(NamedTuple):
    file: str
    text: str
    read: Callable[[Path], object]
    form: str  # "table" has a header and any separator, "rows" no header, "text" a form of its own


def plain(value):
    """Nested lists that compare by value."""
    if isinstance(value, pd.DataFrame | pd.Series | np.ndarray):
        return plain(np.asarray(value, object).tolist())
    if is_dataclass(value):
        return plain([getattr(value, field.name) for field in fields(value)])
    if isinstance(value, dict):
        return plain(list(value.items()))
    if isinstance(value, list | tuple) or hasattr(value, "__next__"):
        return [plain(item) for item in value]
    return None if value is pd.NA or value != value else value


def rows(*lines):
    """Spaces stand for tabs, and ~ for a space."""
    return "".join(line.replace(" ", "\t").replace("~", " ") + "\n" for line in lines)


def beside(path, name, text):
    (other := path.with_name(name)).write_text(text, "utf-8")
    return other


GENES = pd.Series(["Adh", "TP53", "Mé1", "per"], dtype="str")
TREE = "(((cat:1,dog:1):1,'Mus müs':2):1,(emu:1,hen:1):2);\n"
MATRIX = rows(
    "gene cat dog Mus~müs emu hen",
    "Adh 1.5 2.25 3 4.5 5",
    "TP53 2.5 1.25 7 0.5 2",
    "Mé1 0.5 9.75 1 2.5 8",
)
RUNS = MATRIX.replace("cat\tdog\tMus müs\temu\then", "s1\ts2\ts3\ts4\ts5")
ANNOTATION = "##gff-version 3\n" + tiny.cds(6, 14) + tiny.cds(18, 26)


def _feature(**keys):
    return read_gene_feature("age", FeatureSource(**keys), GENES)


def _study(matrix, samples=None):
    inputs = CommonInputs(matrix=matrix, tree=beside(matrix, "own.nwk", TREE), samples=samples)
    return read_study(inputs, CommonSettings(transform="none"))


def _matrix(path):
    return [(own.genes, own.species, own.values) for own in _study(path).conditions]


def _regimes(path):
    paintings = paintings_of(_study(beside(path, "own.tsv", MATRIX)), [path])
    return [(own.labels, own.model.regimes) for own in paintings]


def _alignment(path):
    (file,) = gene_files([path])
    if file.problem:
        raise UserError(file.problem)
    return parse_alignment(file.content)


def _chain(chain):
    return chain.starts, chain.lengths, chain.targets, chain.is_reversed, chain.source.lengths


def _vcf(path):
    with tempfile.TemporaryDirectory() as folder:
        vcf = open_vcf(path, Path(folder))
        batches = vcf.query([("c1", 0, 99)], vcf.samples)
        return vcf.samples, [batch.to_pylist() for batch in batches]


def _sift_rows():
    for place, base in enumerate("GCT"):
        for new in "ACGT":
            amino = "A" if place == 2 or new == base else "V"
            yield f"{9 + place} {base} {new} t1 g1 Adh CDS A {amino} 1 0.5"


READERS = {
    "counts": Reader(
        "counts.tsv",
        rows(
            "gene n_func dn pn n_neut ds ps age",
            "Adh 1200 4 2 300 9 7 0.25",
            "TP53 900 1 0 210 3 5 1.5",
            "Mé1 450 0 3 120 2 1 12.75",
        ),
        lambda path: ((found := read_counts(path, None, None))[0], found[1].numbers("age")),
        "table",
    ),
    "gene table": Reader(
        "genes.tsv",
        rows("gene age", "Adh 0.25", "TP53 1200.5", "Mé1 -3"),
        lambda path: _feature(table=path),
        "table",
    ),
    "id map": Reader(
        "ids.tsv",
        rows("symbol id", "Adh e1", "TP53 e2", "Mé1 e3"),
        lambda path: _feature(
            table=beside(path, "own.tsv", rows("gene age", "e1 1", "e2 2", "e3 3")), id_map=path
        ),
        "table",
    ),
    "id map of evidence": Reader(
        "ids.tsv",
        rows("symbol id entrez", "Adh e1 71", "TP53 e2 7157", "Mé1 e3 5"),
        lambda path: through_map({"a": GENES, "b": pd.Series(["5", "7157"], dtype="str")}, path),
        "table",
    ),
    "edges": Reader(
        "edges.tsv",
        rows("Adh TP53", "TP53 Mé1", "per TP53"),
        lambda path: _feature(edges=path),
        "rows",
    ),
    "tissues": Reader(
        "tissues.tsv",
        rows("gene liver brain", "Adh 1.5 0", "TP53 20.25 3", "Mé1 0.5 1400"),
        lambda path: read_levels(
            FeatureSource(expression=path, statistic="tau")
        ).by_tissue.reset_index(),
        "table",
    ),
    "residues": Reader(
        "residues.tsv",
        rows("gene residue age", "g 1 0.5", "g 2 0.25", "g 4 1"),
        lambda path: read_residues(
            "age", FeatureSource(residues=path, annotation=beside(path, "own.gff3", ANNOTATION))
        ),
        "table",
    ),
    "gene list": Reader("list.txt", rows("Adh", "TP53", "Mé1"), read_gene_list, "rows"),
    "gene sets": Reader(
        "sets.tsv",
        rows("set gene", "cell~cycle TP53", "cell~cycle Mé1", "clock per"),
        read_gene_sets,
        "table",
    ),
    "GMT": Reader(
        "sets.gmt",
        rows("cycle cell~cycle TP53 Mé1 Adh", "clock daily~rhythm per"),
        read_gene_sets,
        "text",
    ),
    "genetic map": Reader(
        "map.tsv",
        rows("chr position cM", "c1 100 0", "c1 2100 0.25", "c1 9000 1.5"),
        read_genetic_map,
        "table",
    ),
    "labelled sites": Reader(
        "sites.tsv",
        rows("div_label poly_label x", "0 1 0.5", "1 0 -2.25", "0 0 7"),
        lambda path: read_labelled_sites(path)[::2],
        "table",
    ),
    "matrix": Reader("liver.tsv", MATRIX, _matrix, "table"),
    "long matrix": Reader(
        "liver.tsv",
        rows(
            "gene species value",
            *(f"Adh {tip} {n}.5" for n, tip in enumerate(["cat", "dog", "Mus~müs", "emu", "hen"])),
        ),
        _matrix,
        "table",
    ),
    "sample sheet": Reader(
        "samples.tsv",
        rows("sample species", "s1 cat", "s2 dog", "s3 Mus~müs", "s4 emu", "s5 hen"),
        lambda path: samples_table(_study(beside(path, "own.tsv", RUNS), path)),
        "table",
    ),
    "regimes": Reader(
        "regimes.tsv",
        rows("species regime", "cat fur", "dog fur", "Mus~müs fur", "emu down", "hen down"),
        _regimes,
        "table",
    ),
    "sexes": Reader(
        "sexes.tsv", rows("sample sex", "s1 male", "Zoë~2 female", "s3 F"), read_sexes, "table"
    ),
    "orthogroups": Reader(
        "groups.tsv",
        rows("Orthogroup cat dog", "OG1 c1,~c2 d1", "OG2 TP53 ", "OG3 cé4 d2"),
        lambda path: read_orthogroups(path).map(str.lower),
        "table",
    ),
    "read counts": Reader(
        "cat.tsv",
        rows("gene r1 r2", "Adh 10 1200", "TP53 0 7", "Mé1 33 41"),
        lambda path: read_read_counts(path).counts.reset_index(),
        "table",
    ),
    "HTSeq counts": Reader(
        "cat.tsv",
        rows("Adh 10", "TP53 0", "Mé1 3300", "__no_feature 12"),
        lambda path: read_read_counts(path).counts.reset_index(),
        "rows",
    ),
    "salmon counts": Reader(
        "cat.sf",
        rows("Name Length EffectiveLength TPM NumReads", "Mé1 900 750.5 2.25 30.5", "t2 60 9 0 0"),
        lambda path: read_read_counts(path).counts.reset_index(),
        "table",
    ),
    "BED": Reader("mask.bed", rows("c1 0 10", "c1 20 1300", "c2 5 9"), read_bed, "rows"),
    "bedGraph": Reader(
        "track.bedgraph",
        rows("c1 0 10 0.5", "c1 20 1300 -1.25", "c2 5 9 3"),
        lambda path: read_track(path, None, None),
        "rows",
    ),
    "site list": Reader(
        "sites.bed",
        rows("c1 5 7 Mé1 0", "c1 7 8 Mé1 4", "c2 1 2 per 0"),
        read_site_list,
        "rows",
    ),
    "BED12": Reader(
        "genes.bed",
        rows("c1 5 26 Mé1 0 + 5 26 0 2 9,9, 0,12,", "c2 0 9 per 0 - 0 9 0 1 9, 0,"),
        read_annotation,
        "text",
    ),
    "GFF3": Reader("genes.gff3", ANNOTATION.replace("=g", "=Mé1"), read_annotation, "text"),
    "GTF": Reader(
        "genes.gtf",
        "".join(
            tiny.cds(start, start + 8, attributes='gene_id "Mé1"; transcript_id "t1";')
            for start in (6, 18)
        ),
        read_annotation,
        "text",
    ),
    "genome": Reader("genome.fa", ">c1 first\nACGTAC\nGT\n>c2\nggccN\n", read_fasta, "text"),
    "VCF": Reader(
        "calls.vcf",
        tiny.vcf_text(["2 T C 0/1 0/0", "9 G A 1/1 0/1"]).replace("s2", "Zoë 2"),
        _vcf,
        "text",
    ),
    "chain": Reader(
        "lift.chain",
        "chain 9 c1 50 + 0 25 d1 60 + 5 32 1\n10 5 7\n10\n\nchain 9 c2 9 + 0 9 d2 9 - 0 9 2\n9\n",
        lambda path: _chain(read_chain(path, Aliases({}))),
        "text",
    ),
    "PAF": Reader(
        "pair.paf",
        rows("d1 60 5 27 + c1 50 0 20 20 22 60 cg:Z:10M2I10M", "d2 9 0 9 - c2 9 0 9 9 9 6 cg:Z:9M"),
        lambda path: _chain(read_alignment(path, Aliases({}))),
        "text",
    ),
    "MAF": Reader(
        "all.maf",
        "##maf version=1\na score=1\ns cat.c1 0 4 + 50 AC-GT\ns dog.d1 2 5 - 60 ACTGT\n",
        read_maf,
        "text",
    ),
    "dbNSFP": Reader(
        "variants.chr1",
        rows(
            "#chr pos(1-based) ref Ensembl_geneid genename refcodon codonpos codon_degeneracy",
            *(f"1 {6 + n} {base} g1 Mé1 ATG {n % 3 + 1} 0" for n, base in enumerate("ATGATG")),
        ),
        lambda path: read_dbnsfp(path, None, 1),
        "text",
    ),
    "SIFT 4G": Reader(
        "c1.txt",
        rows(*_sift_rows()),
        lambda path: [own[1:] for own in read_sift(path)],
        "text",
    ),
    "Newick": Reader("tree.nwk", TREE.replace("dog:1", "dog #1:1.5"), read_tree, "text"),
    "NEXUS tree": Reader(
        "tree.nex",
        "#NEXUS\nbegin trees;\ntranslate 1 cat,\n2 'Mus müs', 3 emu;\ntree a = ((1,2),3);\nend;\n",
        read_tree,
        "text",
    ),
    "FASTA": Reader("adh.fa", ">cat\nATGGCT\nAAA\n>Mus müs\nATG---\nAAG\n", _alignment, "text"),
    "PHYLIP": Reader("adh.phy", " 2 9\ncat  ATGGCTAAA\nMus müs  ATG---AAG\n", _alignment, "text"),
    "configuration": Reader(
        "run.yaml",
        "seed: 3\nanalyses:\n  scan:\n    method: branch_site\n    inputs:\n"
        "      alignments: my genes/\n      tree: espèces.nwk\n    settings:\n"
        "      foreground: [cat, Mus müs]\n      fdr: 0.25\n",
        read_config,
        "text",
    ),
}
