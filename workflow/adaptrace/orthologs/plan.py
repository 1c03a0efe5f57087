"""Find each listed gene's CDS and counts, one species at a time."""

import logging
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from adaptrace.errors import UserError, examples, tally
from adaptrace.formats.orthogroups import read_orthogroups
from adaptrace.formats.read_counts import ReadCounts
from adaptrace.orthologs.cds import Catalogue, from_annotation, from_fasta, from_genome, id_key
from adaptrace.orthologs.counts import species_counts
from adaptrace.orthologs.settings import Inputs, Settings
from adaptrace.orthologs.species import SpeciesFiles, find_files

_ADVICE = {
    "not_found": "Use the release that the orthogroups were made from. If they list proteins that "
    "the CDS do not name, as with Ensembl's, also give the `annotations` that link them.",
    "not_nucleotides": "Give coding sequences, not proteins.",
    "contig_not_in_genome": "Give the assembly that was annotated, with the same contig names.",
}
_ON_FRAMES = (
    "Check `genetic_code`, that these are CDS and not whole transcripts, and that an annotation is "
    "of this very assembly."
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """`genes` has a row for each id, sorted by group. `offset` is its CDS's place in the spool."""

    genes: pd.DataFrame
    counts: dict[str, ReadCounts]
    notes: list[str]


def make_plan(inputs: Inputs, settings: Settings, spool: BinaryIO) -> Plan:
    listed = read_orthogroups(inputs.orthogroups)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            names = [name for name in listed["species"].unique() if name]
            files = find_files(names, inputs, settings, Path(scratch))
            listed = _with_species(listed, files)
            parts = []
            counts: dict[str, ReadCounts] = {}
            for species, rows in listed.groupby("species"):
                log.info("Reading the genes of %s", species or "no species")
                genes, own = _of_species(rows, species, files, settings, spool)
                parts.append(genes)
                counts |= {species: own} if own else {}
        except UserError as error:  # name a file by its archive, not by where it was unpacked
            raise UserError(str(error).replace(f"{scratch}/", "the input ")) from None
    if not parts:
        raise UserError("`exclude` leaves no species.\nName fewer.")
    genes = pd.concat(parts).sort_values(["orthogroup", "species", "id"], ignore_index=True)
    return Plan(genes, counts, files.notes + _on_missing_species(genes, counts, inputs, settings))


def _catalogue(species: str, files: SpeciesFiles) -> Catalogue | None:
    cds, genome, annotation = (files.one(key, species) for key in ("cds", "genomes", "annotations"))
    if cds:
        return Catalogue(from_fasta(cds, annotation))
    return Catalogue(from_genome(genome, annotation)) if genome and annotation else None


def _without_sequences(species: str, files: SpeciesFiles) -> Callable[[str], str]:
    """From an id to its gene."""
    annotation = files.one("annotations", species)
    known = Catalogue(from_annotation(annotation) if annotation else ())
    return lambda name: known.gene_of(name) or id_key(name)


def _with_species(listed: pd.DataFrame, files: SpeciesFiles) -> pd.DataFrame:
    """A gene for which the table names no species belongs to the one whose file has its id."""
    open_ids = listed["id"][listed["species"] == ""]
    listed = listed[listed["species"].isin(["", *files.names])]
    species = listed["species"].map(files.names).fillna("").astype("str")
    for name in sorted(set(files.names.values())) if len(open_ids) else ():
        if catalogue := _catalogue(name, files):
            own = open_ids[open_ids.map(catalogue.gene_of) != ""]
        elif paths := files.files["counts"].get(name):
            gene_of = _without_sequences(name, files)
            counted = species_counts(paths, name, gene_of).counts.index
            own = open_ids[open_ids.map(gene_of).isin(counted)]
        else:
            continue
        if len(taken := own.index[species[own.index] != ""]):
            raise UserError(
                f"The id {own[taken[0]]} occurs in both {species[taken[0]]} and {name}.\nAdd a "
                "column `species` to the table of orthogroups."
            )
        species[own.index] = name
    if len(open_ids) and (species == "").all():
        raise UserError(
            f"No species' file has any id of the orthogroups, such as {examples(open_ids, 3)}.\n"
            + _ADVICE["not_found"]
        )
    return listed.assign(species=species)


def _of_species(
    rows: pd.DataFrame, species: str, files: SpeciesFiles, settings: Settings, spool: BinaryIO
) -> tuple[pd.DataFrame, ReadCounts | None]:
    catalogue, tables = _catalogue(species, files), files.files["counts"].get(species)
    gene_of = catalogue.gene_of if catalogue else _without_sequences(species, files)
    plain = "ok" if tables else "no_files" if species else "not_found"
    found: list[tuple[object, ...]] = []
    for name in rows["id"].tolist():
        if not (catalogue and (gene := gene_of(name))):
            status = "not_found" if catalogue else plain
            found.append((gene_of(name) or id_key(name), None, status, 0, 0))
            continue
        own = catalogue.best(gene, settings)
        found.append((gene, own.transcript, own.problem or "ok", spool.tell(), len(own.bases) // 3))
        spool.write(b"" if own.problem else own.bases)
    columns = ["gene", "transcript", "status", "offset", "codons"]
    genes = rows.join(pd.DataFrame(found, rows.index, columns).astype({"transcript": "str"}))
    if catalogue:
        _check_sequences(genes, catalogue, files, settings)
    # Several isoforms of a gene are no paralogs, but in several groups they put both in doubt.
    genes = genes.sort_values("id")
    is_split = genes.groupby("gene")["orthogroup"].transform("nunique") > 1
    genes.loc[is_split & (genes["status"] == "ok"), "status"] = "in_several_groups"
    genes.loc[genes.duplicated(["orthogroup", "gene"]), "status"] = "same_gene"
    if not tables:
        return genes.assign(counted=False), None
    counts = species_counts(tables, species, gene_of)
    genes["counted"] = genes["gene"].isin(counts.counts.index)
    _check_counts(genes, counts, tables, settings)
    return genes, counts


def _check_sequences(
    genes: pd.DataFrame, catalogue: Catalogue, files: SpeciesFiles, settings: Settings
) -> None:
    bad, species = genes[genes["status"] != "ok"], genes["species"].iloc[0]
    if len(genes) - len(bad) >= settings.min_usable * len(genes):
        return
    worst = bad["status"].mode()[0]
    source = files.one("cds", species) or files.one("genomes", species)
    raise UserError(
        f"Only {len(genes) - len(bad):,} of the {len(genes):,} genes of {species} have a sound CDS "
        f"in {source}: {tally(bad['status'])}.\n"
        f"  {worst}: {examples(bad['id'][bad['status'] == worst], 3)}\n"
        f"  genes in the file: {examples(catalogue.isoforms, 3)}\n"
        f"{_ADVICE.get(worst, _ON_FRAMES)} To go on, `exclude` the species or lower `min_usable`."
    )


def _check_counts(
    genes: pd.DataFrame, counts: ReadCounts, paths: list[Path], settings: Settings
) -> None:
    distinct, rows = genes.drop_duplicates("gene"), counts.counts.index
    # A table may hold only the expressed genes.
    if distinct["counted"].sum() < settings.min_usable * min(len(distinct), len(rows)):
        raise UserError(
            f"Only {distinct['counted'].sum():,} of the {len(distinct):,} genes of "
            f"{genes['species'].iloc[0]} are in {examples(paths, 2)}.\n"
            f"  genes of the orthogroups: {examples(distinct['id'][~distinct['counted']], 3)}\n"
            f"  genes in the table: {examples(rows[~rows.isin(genes['gene'])], 3)}\n"
            "Use the same ids in both, or give the `annotations` that link them. To go on, "
            "`exclude` the species or lower `min_usable`."
        )


def _on_missing_species(
    genes: pd.DataFrame, counts: dict[str, ReadCounts], inputs: Inputs, settings: Settings
) -> list[str]:
    species, notes = set(genes["species"]) - {""}, []
    sources = {
        "sequences": (inputs.cds or inputs.genomes, set(genes["species"][genes["codons"] > 0])),
        "counts": (inputs.counts, set(counts)),
    }
    for what, (is_given, present) in sources.items():
        lacking = f"{len(species - present):,} of {len(species):,} species have no {what}"
        lacking += f": {examples(sorted(species - present))}."
        if is_given and len(present) < settings.min_species:
            raise UserError(
                f"{lacking}\nThat leaves fewer than `min_species`, {settings.min_species}. Name a "
                "file after each species, or pair the names in `species_names`."
            )
        if is_given and species - present:
            notes.append(f"Caution: {lacking}")
    return notes
