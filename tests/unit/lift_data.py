"""Small genomes, chains and site tables, written the plain way."""

import numpy as np
import pandas as pd
import pyarrow as pa
from Bio.Seq import Seq

from adaptrace.formats.sites import SCHEMA, read_site_columns, write_sites
from tests.unit.tiny import reverse_complement

DBNSFP_HEADER = [
    "#chr",
    "pos(1-based)",
    "ref",
    "alt",
    "hg19_chr",
    "hg19_pos(1-based)",
    "genename",
    "Ensembl_geneid",
    "cds_strand",
    "refcodon",
    "codonpos",
    "codon_degeneracy",
    "SIFT_score",
]


def written(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return folder / name


def lines(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def chain_text(blocks, sources, destinations):
    """A chain for each block: (source contig, start, length, contig, forward start, strand)."""
    text = ""
    for number, (source, start, length, contig, target, strand) in enumerate(blocks):
        size = destinations[contig]
        first = size - target - length if strand == "-" else target
        text += f"chain 1 {source} {sources[source]} + {start} {start + length} "
        text += f"{contig} {size} {strand} {first} {first + length} {number}\n{length}\n\n"
    return text


def base_pairs(blocks):
    """Every pair of aligned bases, as ((contig, position), (contig, position), strand)."""
    return [
        ((source, start + i), (contig, target + (length - 1 - i if strand == "-" else i)), strand)
        for source, start, length, contig, target, strand in blocks
        for i in range(length)
    ]


def amino_acid(codon):
    return str(Seq(codon).translate())


def changed_codon(codon, place, base):
    return codon[:place] + base + codon[place + 1 :]


def fold(codon, place):
    same = sum(amino_acid(changed_codon(codon, place, b)) == amino_acid(codon) for b in "ACGT")
    return 0 if same == 1 else same


def codons_of(sequence, exons, strand):
    """Each codon's text and its three positions from 0. Exons are half-open and ascending."""
    positions = [p for start, end in exons for p in range(start, end)]
    coding = "".join(sequence[p] for p in positions)
    if strand == "-":
        positions, coding = positions[::-1], reverse_complement(coding)
    return [(coding[i : i + 3], positions[i : i + 3]) for i in range(0, len(coding) - 2, 3)]


def on_strand(base, strand):
    return reverse_complement(base) if strand == "-" else base


def dbnsfp_rows(sequence, exons, strand, gene="g", contig="c1", shift=1000):
    """Changes of an amino acid or of a splice site. On hg19, positions are `shift` higher."""
    found = [
        (at, alt, codon, place + 1, fold(codon, place))
        for codon, positions in codons_of(sequence, exons, strand)
        for place, at in enumerate(positions)
        for alt in "ACGT"
        if amino_acid(changed_codon(codon, place, on_strand(alt, strand))) != amino_acid(codon)
    ]
    for (_, end), (start, _) in zip(exons, exons[1:], strict=False):  # noqa: RUF007
        found += [(at, "N", ".", ".", ".") for at in (end, end + 1, start - 2, start - 1)]
    return [
        (contig, at + 1, sequence[at], alt, contig, at + 1 + shift, "N", gene, strand, *rest, ".")
        for at, alt, *rest in sorted(found, key=lambda row: row[:2])
    ]


def sift_rows(sequence, exons, strand, transcript="t", gene="g"):
    """Every allele of every coding base, the reference's included."""
    return sorted(
        (
            *(at + 1, sequence[at], alt, transcript, gene, "N", "CDS", amino_acid(codon)),
            amino_acid(changed_codon(codon, place, on_strand(alt, strand))),
            *(residue, 0.5, 3.0, 20, "novel"),
        )
        for residue, (codon, positions) in enumerate(codons_of(sequence, exons, strand), 1)
        for place, at in enumerate(positions)
        for alt in "ACGT"
    )


def site_file(folder, sites, contigs):
    """`sites.parquet` from a frame of contig, position, gene, and optionally the labels."""
    sites = pd.DataFrame({"gene": "g", "degeneracy": 0, "divergent": False} | dict(sites))
    sites["polymorphic"] = sites.get("polymorphic", False)
    columns = [
        pa.array(sites[field.name].to_numpy()).cast(field.type)
        if field.name in sites
        else pa.nulls(len(sites), field.type)
        for field in SCHEMA
    ]
    genes = sites.groupby("gene", as_index=False, sort=False).first()
    genes = genes[["gene", "contig"]].assign(dn=0, status="ok")
    write_sites(folder / "sites.parquet", [pa.record_batch(columns, schema=SCHEMA)], genes, contigs)
    return read_site_columns(folder / "sites.parquet", genes["gene"])


def every_base(folder, contigs):
    sites = {
        "contig": np.repeat(list(contigs), list(contigs.values())),
        "position": np.concatenate([np.arange(1, n + 1) for n in contigs.values()]),
    }
    return site_file(folder, sites, contigs)
