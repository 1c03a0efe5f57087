"""A second genome, better annotated than the study's, and the chain from it to the reference."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from adaptrace.demo.genes import Layout
from adaptrace.genetics import codes
from adaptrace.genetics.codes import BASES, Bytes
from adaptrace.genetics.intervals import Keys, ranges

SUBSTITUTIONS = 0.012
# One gene in so many has each fate.
INVERTED, DUPLICATED, UNALIGNED = 15, 61, 89
_LETTERS = pa.array(list(BASES))
_CODONS = pa.array([a + b + c for a in BASES for b in BASES for c in BASES] + ["."])


class Relative(NamedTuple):
    """One contig."""

    name: str
    bases: Bytes
    genes: pd.DataFrame  # the study's, with this genome's strand and their stretch: low and high
    exons: pd.DataFrame  # as in a layout
    blocks: pd.DataFrame  # start, length, target, is_reversed, is_copy


def diverge(genes: pd.DataFrame, layout: Layout, rng: np.random.Generator) -> Relative:
    """Each gene moves with its surroundings, and a few bases are inserted between them."""
    exons, number = layout.exons[layout.exons["gene"] < len(genes)], np.arange(1, len(genes) + 1)
    spans = layout.exons.groupby("gene").agg({"start": "min", "end": "max"}).to_numpy()
    edges = np.array([0, *(spans[1:, 0] + spans[:-1, 1]) // 2, len(layout.bases)])
    targets, lengths = edges[: len(genes)], np.diff(edges)[: len(genes)]
    is_reversed = number % INVERTED == 0
    rows = np.concatenate([number, number[number % DUPLICATED == 0]]) - 1
    starts = np.cumsum(lengths[rows] + rng.integers(1, 30, len(rows))) - lengths[rows]
    bases = rng.integers(0, 4, starts[-1] + lengths[rows][-1], np.uint8)
    for start, row in zip(starts, rows, strict=True):
        stretch = layout.bases[targets[row] : targets[row] + lengths[row]]
        bases[start : start + lengths[row]] = 3 - stretch[::-1] if is_reversed[row] else stretch
    blocks = pd.DataFrame({"start": starts, "length": lengths[rows], "target": targets[rows]})
    blocks = blocks.assign(is_reversed=is_reversed[rows], is_copy=blocks.index >= len(genes))

    owner, size = exons["gene"].to_numpy(), exons["end"] - exons["start"]
    offset = exons["start"] - targets[owner]
    start = starts[owner] + np.where(is_reversed[owner], lengths[owner] - offset - size, offset)
    relative = Relative(
        genes["contig"].iloc[0].removeprefix("chr"),
        bases,
        genes.assign(
            is_minus=genes["is_minus"] != is_reversed,
            low=starts[: len(genes)],
            high=starts[: len(genes)] + lengths,
        ),
        exons.assign(start=start, end=start + size),
        blocks[(rows + 1) % UNALIGNED != 0],
    )
    _substitute(relative, rng)
    return relative


def _codons(relative: Relative) -> tuple[Keys, Keys, Bytes]:
    """Each codon's gene (n,), positions (n, 3) and number (n,)."""
    owner, starts, ends = (relative.exons[key].to_numpy() for key in ("gene", "start", "end"))
    is_minus = relative.genes["is_minus"].to_numpy()
    steps = np.where(is_minus[owner], -1, 1)
    positions = ranges(np.where(steps < 0, ends - 1, starts), ends - starts, steps).reshape(-1, 3)
    owner, bases = owner.repeat(ends - starts)[::3], relative.bases[positions]
    return owner, positions, np.where(is_minus[owner, None], 3 - bases, bases) @ codes.PLACE_VALUES


def _substitute(relative: Relative, rng: np.random.Generator) -> None:
    """No stop codon is gained or lost."""
    bases, before = relative.bases, relative.bases.copy()
    is_stop = codes.amino_acids(1) == codes.STOP
    _, positions, old = _codons(relative)
    changed = np.flatnonzero(rng.random(len(bases)) < SUBSTITUTIONS)
    bases[changed] = (bases[changed] + rng.integers(1, 4, len(changed))) % 4
    undone = positions[is_stop[old] | is_stop[_codons(relative)[2]]]
    bases[undone] = before[undone]


def chain_text(relative: Relative, contig: str, length: int) -> str:
    """One chain for the blocks in their old order, and one for each inversion or copy."""
    blocks, texts = relative.blocks, []
    is_alone = blocks["is_reversed"] | blocks["is_copy"]
    for _, own in blocks.groupby(np.where(is_alone, blocks.index, -1)):
        starts, lengths, targets = (own[key].to_numpy() for key in ("start", "length", "target"))
        strand = "-" if own["is_reversed"].iloc[0] else "+"
        if strand == "-":
            targets = length - targets - lengths
        sides = (relative.name, len(relative.bases), "+", starts), (contig, length, strand, targets)
        header = " ".join(
            f"{n} {size} {s} {at[0]} {at[-1] + lengths[-1]}" for n, size, s, at in sides
        )
        gaps = zip(
            lengths[:-1], *(np.diff(at) - lengths[:-1] for at in (starts, targets)), strict=True
        )
        rows = "".join(f"{size}\t{one}\t{other}\n" for size, one, other in gaps)
        texts.append(f"chain {lengths.sum()} {header} {own.index[0] + 1}\n{rows}{lengths[-1]}\n\n")
    return "".join(texts)


def dbnsfp_table(relative: Relative) -> pa.Table:
    """A row for each change of an amino acid, and for each change at the two ends of an intron."""
    owner, positions, codons = _codons(relative)
    exons, is_minus = relative.exons.sort_values("start"), relative.genes["is_minus"].to_numpy()
    gene, starts, ends = (exons[key].to_numpy() for key in ("gene", "start", "end"))
    inner = np.flatnonzero(gene[1:] == gene[:-1])
    splices = np.column_stack(
        [ends[inner], ends[inner] + 1, starts[inner + 1] - 2, starts[inner + 1] - 1]
    )
    order = np.argsort(position := np.append(positions, splices))
    gene, codon, place = (
        np.append(coding, spliced)[order]
        for coding, spliced in (
            (owner.repeat(3), gene[inner].repeat(4)),
            (codons.repeat(3), np.full(splices.size, 64)),
            (np.tile([0, 1, 2], len(codons)), np.full(splices.size, 3)),
        )
    )
    position, protein = position[order], codes.amino_acids(1)
    ref, known = relative.bases[position], ((codon % 64).astype(np.uint8), place % 3)
    is_listed = np.column_stack(
        [
            (ref != alt)
            & (
                (place == 3)
                | (
                    protein[codes.with_base(*known, np.where(is_minus[gene], 3 - alt, alt))]
                    != protein[known[0]]
                )
            )
            for alt in range(4)
        ]
    )
    rows, alt = np.nonzero(is_listed)
    fold = np.where(place == 3, 5, codes.degeneracy(1)[known])

    def coded(labels: list[str] | pa.Array, numbers: np.ndarray) -> pa.Array:
        return pa.array(labels).take(numbers[rows])

    return pa.table(
        {
            "#chr": pa.repeat(relative.name, len(rows)),
            "pos(1-based)": position[rows] + 1,
            "ref": coded(_LETTERS, ref),
            "alt": _LETTERS.take(alt),
            "genename": coded(relative.genes["symbol"].tolist(), gene),
            "Ensembl_geneid": coded(relative.genes["gene"].tolist(), gene),
            "cds_strand": coded(["+", "-"], is_minus[gene].view(np.uint8)),
            "refcodon": coded(_CODONS, codon),
            "codonpos": coded([*"123."], place),
            "codon_degeneracy": coded([*"01234."], fold),
        }
    )
