"""Write a simulated study as the files that a sequencing project would hand over."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from adaptrace.demo.genes import TRUTH, Layout, draw_genes, lay_out, planted_slopes
from adaptrace.demo.settings import Settings
from adaptrace.demo.variation import Variants, vary
from adaptrace.formats.files import atomic, write_text
from adaptrace.formats.htslib import create_bgzf
from adaptrace.formats.tables import write_table
from adaptrace.genetics.codes import BASES, LETTERS, Bytes
from adaptrace.genetics.intervals import Keys

_LINE_LENGTH = 80
_CALLS_PER_BLOCK = 4_000_000

log = logging.getLogger(__name__)


def study_genes(settings: Settings, seed: int) -> pd.DataFrame:
    return draw_genes(settings, np.random.default_rng([seed, 0]))


def contig_layout(
    genes: pd.DataFrame, number: int, settings: Settings, seed: int
) -> tuple[Layout, np.random.Generator]:
    """The same for every step that asks, and the generator from which its variants follow."""
    rng = np.random.default_rng([seed, 1 + number])
    return lay_out(genes, settings.spacer, rng), rng


def write_study(settings: Settings, seed: int, paths: Mapping[str, Path | str]) -> None:
    """`paths` has the keys of the step `simulate_clade`."""
    genes = study_genes(settings, seed)
    contigs = list(genes.groupby("contig", sort=False))

    def layout_of(number: int) -> tuple[Layout, np.random.Generator]:
        return contig_layout(contigs[number][1], number, settings, seed)

    # The VCF header needs every length first; laying out twice keeps one contig in memory.
    lengths = {name: len(layout_of(number)[0].bases) for number, (name, _) in enumerate(contigs)}
    groups = {
        "vcf": [f"sample{i + 1:02d}" for i in range(settings.samples)],
        "outgroup_vcf": ["outgroup"],
    }
    counts = []
    with ExitStack() as stack:
        files: dict[str, BinaryIO] = {}
        for key in ("reference", "ancestor", "annotation", "callable", *groups):
            scratch = stack.enter_context(atomic(paths[key]))
            files[key] = stack.enter_context(
                create_bgzf(scratch) if key in groups else scratch.open("wb")
            )
        files["annotation"].write(b"##gff-version 3\n")
        for key, samples in groups.items():
            files[key].write(vcf_header(lengths, samples))
        for number, (name, own) in enumerate(contigs):
            log.info("Simulating %s", name)
            layout, rng = layout_of(number)
            variation = vary(own, layout, settings, rng)
            counts.append(variation.counts)
            files["reference"].write(fasta_record(name, LETTERS[layout.bases]))
            files["ancestor"].write(fasta_record(name, variation.ancestor))
            files["annotation"].write("".join(gff_rows(name, own, layout.exons)).encode())
            files["callable"].write(
                "".join(
                    f"{name}\t{a}\t{b}\n" for a, b in zip(*variation.callable, strict=True)
                ).encode()
            )
            for key, variants, missing_rate in (
                ("vcf", variation.population, settings.missing_rate),
                ("outgroup_vcf", variation.outgroup, 0.0),
            ):
                for block in _vcf_records(
                    name, layout.bases, variants, len(groups[key]), missing_rate, rng
                ):
                    files[key].write(block)
    write_table(genes[["gene", *TRUTH["term"]]], paths["gene_table"])
    write_table(genes[["gene", "contig"]].join(pd.concat(counts)), paths["true_counts"])
    write_table(planted_slopes(), paths["truth"])
    write_text(
        paths["summary"],
        f"Simulated {len(genes):,} genes on {sum(lengths.values()):,} bases, in {settings.samples} "
        "diploids.\nAdaptation rises with expression and with tau. Recombination raises diversity "
        "but has no effect on adaptation.\n",
    )


def fasta_record(name: str, letters: Bytes) -> bytes:
    lines = np.insert(letters, np.arange(_LINE_LENGTH, len(letters), _LINE_LENGTH), ord("\n"))
    return f">{name}\n".encode() + lines.tobytes() + b"\n"


def gff_rows(contig: str, genes: pd.DataFrame, exons: pd.DataFrame) -> Iterator[str]:
    """A gene with four exons also has an isoform that lacks the last."""
    rows = exons[["start", "end", "phase"]].to_numpy()
    for gene, pieces in zip(
        genes.itertuples(), np.split(rows, np.flatnonzero(np.diff(exons["gene"])) + 1), strict=True
    ):
        features: list[tuple[Any, ...]] = [
            ("gene", pieces[:, 0].min(), pieces[:, 1].max(), ".", f"ID={gene.gene}")
        ]
        for number, isoform in enumerate([pieces, pieces[:3]][: 1 + (len(pieces) == 4)], 1):
            transcript = f"{gene.gene}.t{number}"
            features.append(
                (
                    "mRNA",
                    isoform[:, 0].min(),
                    isoform[:, 1].max(),
                    ".",
                    f"ID={transcript};Parent={gene.gene}",
                )
            )
            features += [
                ("CDS", *piece, f"ID={transcript}.cds;Parent={transcript}") for piece in isoform
            ]
        for kind, start, end, phase, attributes in features:
            place = f"{start + 1}\t{end}\t.\t{'-' if gene.is_minus else '+'}\t{phase}"
            yield f"{contig}\tsimulated\t{kind}\t{place}\t{attributes}\n"


def vcf_header(lengths: Mapping[str, int], samples: list[str]) -> bytes:
    lines = [
        "##fileformat=VCFv4.2",
        *(f"##contig=<ID={name},length={length}>" for name, length in lengths.items()),
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "\t".join(
            ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *samples]
        ),
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def _vcf_records(
    contig: str,
    bases: Bytes,
    variants: Variants,
    n_samples: int,
    missing_rate: float,
    rng: np.random.Generator,
) -> Iterator[bytes]:
    step = _CALLS_PER_BLOCK // n_samples
    for first in range(0, len(variants.positions), step):
        rows = slice(first, first + step)
        positions, alt, copies = (
            variants.positions[rows],
            variants.alt[rows],
            variants.alt_copies[rows],
        )
        carries = rng.permuted(np.arange(2 * n_samples) < copies[:, None], axis=1)
        genotypes = carries.reshape(-1, n_samples, 2)
        yield vcf_lines(contig, bases, positions, alt, genotypes, missing_rate, rng)


def vcf_lines(
    contig: str,
    bases: Bytes,
    positions: Keys,
    alt: Bytes,
    carries: np.ndarray,
    missing_rate: float,
    rng: np.random.Generator,
) -> bytes:
    """carries: (records, samples, 2), whether each allele is ALT."""
    n_samples, letters = carries.shape[1], pa.array(list(BASES))
    text = np.empty((len(positions), n_samples, 4), np.uint8)
    text[:] = list(b"0/0\t")
    text[:, :, ::2] += carries
    text[rng.random(text.shape[:2], np.float32) < missing_rate] = list(b"./.\t")
    text[:, -1, 3] = ord("\n")
    calls = pa.array(text.reshape(len(positions), -1).view(f"S{4 * n_samples}").ravel()).cast(
        pa.string()
    )
    place = pa.array(positions + 1).cast(pa.string())
    alleles = letters.take(bases[positions]), letters.take(alt)
    lines = pc.binary_join_element_wise(contig, place, ".", *alleles, ".\tPASS\t.\tGT", calls, "\t")
    return "".join(lines.to_pylist()).encode()
