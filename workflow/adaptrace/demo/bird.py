"""A bird with no ancestral sequence: a Z chromosome, biased gene conversion and two outgroups."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pandas as pd

from adaptrace.array_types import Mask
from adaptrace.demo import bird_outgroups as outgroups
from adaptrace.demo.clade import (
    contig_layout,
    fasta_record,
    gff_rows,
    study_genes,
    vcf_header,
    vcf_lines,
)
from adaptrace.demo.genes import TRUTH, Layout, planted_slopes
from adaptrace.demo.settings import Settings
from adaptrace.demo.variation import COMMON, DIVERGENT, RARE, draw_states, flawed
from adaptrace.formats.files import atomic, write_text
from adaptrace.formats.htslib import create_bgzf
from adaptrace.formats.tables import write_table
from adaptrace.genetics.codes import LETTERS, Bytes
from adaptrace.genetics.intervals import Intervals, Keys
from adaptrace.genetics.jukes_cantor import distance_of, share_differing

Z = "chrZ"
Z_ADAPTATION, Z_DIVERSITY = 2.0, 0.75  # relative to the autosomes
# Harmful A or T to G or C substitutions per G or C, relative to the neutral rate, for each cM/Mb.
CONVERSION = 0.1
# Each outgroup's distance from the ancestor, relative to the bird's, and its alignment's format.
OUTGROUPS = {"near": (0.7, outgroups.paf_line), "far": (1.5, outgroups.chain_entry)}
_OUTGROUP_OMEGA = 0.25
_FALSE_HETEROZYGOTES = 0.002
_RECORDS_PER_BLOCK = 20_000
_PLAIN_FILES = ("reference", "annotation", "callable")

log = logging.getLogger(__name__)


class History(NamedTuple):
    """What happened on one contig since the ancestor."""

    ancestor: Bytes
    state: Bytes
    changed: Keys
    other: Bytes  # at each changed position, the base that the reference lacks
    alt_copies: Keys
    is_converted: Mask


def bird_genes(settings: Settings, seed: int) -> pd.DataFrame:
    genes = study_genes(settings, seed)
    on_z = (genes["contig"] == "chrX").to_numpy()
    total, neutral = (distance_of(genes[q]) for q in ("q_func", "q_neut"))
    unselected = neutral * genes["p_func"] / genes["p_neut"]
    total = unselected + (total - unselected) * np.where(on_z, Z_ADAPTATION, 1)
    diversity = np.where(on_z, Z_DIVERSITY, 1)
    return genes.assign(
        contig=genes["contig"].mask(on_z, Z),
        q_func=share_differing(total),
        p_func=genes["p_func"] * diversity,
        p_neut=genes["p_neut"] * diversity,
    )


def _history(
    genes: pd.DataFrame, layout: Layout, settings: Settings, n: int, rng: np.random.Generator
) -> History:
    """Drawn backwards from the reference, which keeps its reading frames open. `n` copies."""
    state = draw_states(genes, layout, settings, rng)
    is_open = ~layout.is_neutral & (state[layout.positions] == 0)
    is_open &= np.isin(layout.bases[layout.positions], [1, 2])
    rates = CONVERSION * settings.divergence * genes["recombination"].to_numpy()[layout.owners]
    is_converted = np.zeros(len(state), bool)
    is_converted[layout.positions] = is_open & (rng.random(len(rates)) < rates)
    state[is_converted] = DIVERGENT

    changed = np.flatnonzero(state)
    n_derived, half = np.full(len(changed), n), (n + 1) // 2
    for kind, copies in ((COMMON, np.arange(half, n)), (RARE, np.arange(1, half))):
        chosen = state[changed] == kind
        n_derived[chosen] = rng.choice(copies, chosen.sum(), p=1 / copies / (1 / copies).sum())
    other = (layout.bases[changed] + rng.integers(1, 4, len(changed), np.uint8)) % 4
    other[is_converted[changed]] = 3 * rng.integers(0, 2, is_converted.sum())
    reference_is_derived = rng.random(len(changed)) < n_derived / n
    ancestor = layout.bases.copy()
    ancestor[changed[reference_is_derived]] = other[reference_is_derived]
    alt_copies = np.where(reference_is_derived, n - n_derived, n_derived)
    return History(ancestor, state, changed, other, alt_copies, is_converted)


def _vcf_records(
    name: str,
    bases: Bytes,
    history: History,
    is_callable: Mask,
    is_haploid: Mask,
    missing_rate: float,
    rng: np.random.Generator,
) -> Iterator[bytes]:
    """As a caller writes them that takes every sample for diploid."""
    copy_in_slot = np.cumsum(np.column_stack([np.ones_like(is_haploid), ~is_haploid])) - 1
    seen = np.flatnonzero((history.alt_copies > 0) & is_callable[history.changed])
    for first in range(0, len(seen), _RECORDS_PER_BLOCK):
        rows = seen[first : first + _RECORDS_PER_BLOCK]
        has_alt = np.arange(copy_in_slot[-1] + 1) < history.alt_copies[rows, None]
        carries = rng.permuted(has_alt, axis=1)[:, copy_in_slot].reshape(len(rows), -1, 2)
        if is_haploid.any():
            carries[:, :, 0] ^= is_haploid & (rng.random(carries.shape[:2]) < _FALSE_HETEROZYGOTES)
        positions, alt = history.changed[rows], history.other[rows]
        yield vcf_lines(name, bases, positions, alt, carries, missing_rate, rng)


def _write_outgroups(
    name: str,
    layout: Layout,
    ancestor: Bytes,
    divergence: float,
    files: Mapping[str, BinaryIO],
    rng: np.random.Generator,
) -> Mask:
    """Returns the positions at which both are aligned once, and agree."""
    exons = Intervals.merged(layout.exons["start"].to_numpy(), layout.exons["end"].to_numpy())
    is_coding = np.zeros(len(ancestor), bool)
    is_coding[exons.positions()] = True
    rates = np.where(is_coding, np.float32(_OUTGROUP_OMEGA), np.float32(1))
    rates[layout.positions[layout.is_neutral]] = 1
    reference, is_known, sequences = LETTERS[layout.bases], np.ones(len(ancestor), bool), []
    for species, (distance, alignment_entry) in OUTGROUPS.items():
        sequences.append(outgroups.mutated(ancestor, rates * distance * divergence, rng))
        segments, is_single = outgroups.break_up(sequences[-1], is_coding, rng)
        is_known &= is_single & (sequences[-1] == sequences[0])
        prefix = f"scaffold_{name.removeprefix('chr')}".replace("Z", "0")
        for scaffold, letters, parts in outgroups.scaffolds(segments, name, len(ancestor), prefix):
            files[f"{species}_genome"].write(fasta_record(scaffold, letters))
            for part in parts:
                files[f"{species}_alignment"].write(alignment_entry(part))
                files["maf"].write(outgroups.maf_block(part, reference, ("bird", species)))
    return is_known


def _true_counts(
    genes: pd.DataFrame, layout: Layout, history: History, is_kept: Mask
) -> pd.DataFrame:
    state, is_kept = history.state[layout.positions], is_kept[layout.positions]
    is_neutral, is_functional = layout.is_neutral, ~layout.is_neutral
    columns = {
        "n_func": is_functional,
        "dn": is_functional & (state == DIVERGENT),
        "pn": is_functional & (state == COMMON),
        "n_neut": is_neutral,
        "ds": is_neutral & (state == DIVERGENT),
        "ps": is_neutral & (state == COMMON),
        "dn_converted": history.is_converted[layout.positions],
    }
    return genes[["gene", "contig"]].assign(
        **{
            column: np.bincount(layout.owners[is_kept & chosen], minlength=len(genes))
            for column, chosen in columns.items()
        }
    )


def write_bird(settings: Settings, seed: int, paths: Mapping[str, Path | str]) -> None:
    """`paths` has the keys of the step `simulate_bird`."""
    genes = bird_genes(settings, seed)
    contigs = list(genes.groupby("contig", sort=False))
    lengths = {
        name: len(contig_layout(own, number, settings, seed)[0].bases)
        for number, (name, own) in enumerate(contigs)
    }
    samples = [f"bird{number + 1:02d}" for number in range(settings.samples)]
    is_female, counts = np.arange(settings.samples) % 2 == 1, []
    of_outgroups = [
        f"{species}_{kind}" for species in OUTGROUPS for kind in ("genome", "alignment")
    ]
    with ExitStack() as stack:
        files: dict[str, BinaryIO] = {}
        for key in (*_PLAIN_FILES, *of_outgroups, "vcf", "maf"):
            scratch = stack.enter_context(atomic(paths[key]))
            is_packed = key in ("vcf", "maf")
            files[key] = stack.enter_context(
                create_bgzf(scratch) if is_packed else scratch.open("wb")
            )
        files["annotation"].write(b"##gff-version 3\n")
        files["maf"].write(b"##maf version=1\n")
        files["vcf"].write(vcf_header(lengths, samples))
        for number, (name, own) in enumerate(contigs):
            log.info("Simulating %s", name)
            layout, rng = contig_layout(own, number, settings, seed)
            is_haploid = is_female & (name == Z)
            history = _history(own, layout, settings, int((2 - is_haploid).sum()), rng)
            is_callable = ~flawed(lengths[name], 0.05, rng)
            edges = np.flatnonzero(np.diff(is_callable, prepend=False, append=False))
            files["reference"].write(fasta_record(name, LETTERS[layout.bases]))
            files["annotation"].write("".join(gff_rows(name, own, layout.exons)).encode())
            files["callable"].write(
                "".join(f"{name}\t{a}\t{b}\n" for a, b in edges.reshape(-1, 2)).encode()
            )
            for block in _vcf_records(
                name, layout.bases, history, is_callable, is_haploid, settings.missing_rate, rng
            ):
                files["vcf"].write(block)
            is_known = _write_outgroups(
                name, layout, history.ancestor, settings.divergence, files, rng
            )
            counts.append(_true_counts(own, layout, history, is_known & is_callable))
    true_counts = pd.concat(counts)
    sexes = pd.DataFrame({"sample": samples, "sex": np.where(is_female, "female", "male")})
    write_table(sexes, paths["sexes"])
    write_table(genes[["gene", *TRUTH["term"]]], paths["gene_table"])
    write_table(true_counts, paths["true_counts"])
    write_table(planted_slopes(), paths["truth"])
    write_text(paths["summary"], _summary(true_counts, sum(lengths.values()), settings))


def _summary(counts: pd.DataFrame, bases: int, settings: Settings) -> str:
    totals = counts.groupby(counts["contig"] == Z).sum(numeric_only=True)
    selected = totals["dn"] - totals["dn_converted"]
    autosomes, on_z = 1 - totals["ds"] * totals["pn"] / (selected * totals["ps"])
    return (
        f"Simulated {len(counts):,} genes on {bases:,} bases, in {settings.samples} birds and two "
        f"outgroups.\nAdaptation rises with expression and with tau, and is {Z_ADAPTATION:g} times "
        "as fast on Z. Recombination has no effect on it, but drives biased gene conversion.\n"
        f"Without that conversion, alpha is {autosomes:.3f} on the autosomes and {on_z:.3f} on Z.\n"
    )
