"""Write what databases would know of the second genome's genes, in the forms that they use.

Expression, tau and recombination are those that the study was simulated with. The other features
have no effect of their own, though some go with expression.
"""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from xopen import xopen

from adaptrace.demo.clade import contig_layout, fasta_record, gff_rows, study_genes
from adaptrace.demo.relative import Relative, chain_text, dbnsfp_table, diverge
from adaptrace.demo.settings import Settings
from adaptrace.formats.files import atomic, write_text
from adaptrace.formats.tables import write_table
from adaptrace.genetics.codes import LETTERS
from adaptrace.genetics.intervals import ranges

TISSUES = ["brain", "heart", "intestine", "kidney", "liver", "lung", "pancreas", "testis"]
_STREAM = 7_000_000  # apart from the seeds of the study's contigs
_TRACK_STEP, _RESIDUES_ALIKE = 150, 50
_PATHWAYS = 20
_HEADERS = {
    "source_genome": "",
    "source_annotation": "##gff-version 3\n",
    "chain": "",
    "dbnsfp": "",
    "genetic_map": "Chromosome\tPosition(bp)\tRate(cM/Mb)\tMap(cM)\n",
    "neutral_regions": "",
    "track": "track type=bedGraph name=conservation\n",
    "residues": "transcript\tresidue\texposure\n",
}


def write_databases(settings: Settings, seed: int, paths: Mapping[str, Path | str]) -> None:
    """`paths` has the keys of the step `simulate_databases`."""
    rng, study = np.random.default_rng([seed, _STREAM]), study_genes(settings, seed)
    study["symbol"] = "SIM" + pd.Series(rng.permutation(len(study)) + 1).astype(str)
    study["level"] = np.log(study["expression"]) - np.log(study["expression"]).mean()
    genes = study[: settings.annotated]
    with ExitStack() as stack:
        files = {}
        for key, header in _HEADERS.items():
            scratch = stack.enter_context(atomic(paths[key]))
            files[key] = stack.enter_context(xopen(scratch, "wb", compresslevel=1, threads=0))
            files[key].write(header.encode())
        for number, (name, own) in enumerate(genes.groupby("contig", sort=False)):
            layout, _ = contig_layout(study[study["contig"] == name], number, settings, seed)
            relative = diverge(own, layout, rng)
            files["source_genome"].write(fasta_record(relative.name, LETTERS[relative.bases]))
            annotation = "".join(gff_rows(relative.name, relative.genes, relative.exons))
            files["source_annotation"].write(annotation.encode())
            files["chain"].write(chain_text(relative, name, len(layout.bases)).encode())
            tables = _tracks(relative, rng) | {"dbnsfp": dbnsfp_table(relative)}
            if number == 0:
                files["dbnsfp"].write("\t".join(tables["dbnsfp"].column_names).encode() + b"\n")
            plain = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
            for key, table in tables.items():
                csv.write_csv(table, files[key], plain)
    location = rng.choice(["cytoplasm", "membrane", "nucleus"], len(genes), p=[0.5, 0.2, 0.3])
    write_table(genes[["gene", "symbol"]].assign(location=location), paths["id_map"])
    write_table(_tissues(genes, rng), paths["tissues"])
    write_table(_edges(genes, rng), paths["edges"])
    write_text(paths["gene_sets"], _pathways(genes, rng))


def _tracks(relative: Relative, rng: np.random.Generator) -> dict[str, pa.Table]:
    genes, name = relative.genes, relative.name
    low, high, rate = (genes[key].to_numpy() for key in ("low", "high", "recombination"))
    markers = np.append(low, high[-1])
    distance = np.append(0, np.cumsum(np.diff(markers) * rate / 1e6))
    genetic_map = {"position": markers + 1, "rate": np.append(rate, 0), "cM": distance.round(9)}
    spans = relative.exons.groupby("gene").agg({"start": "min", "end": "max"})
    neutral = {"start": np.append(0, spans["end"][:-1]), "end": spans["start"].to_numpy()}
    steps = -((low - high) // _TRACK_STEP)
    owner = np.arange(len(genes)).repeat(steps)
    starts = low[owner] + _TRACK_STEP * ranges(np.zeros_like(steps), steps)
    scores = rng.normal(2 + 0.8 * genes["level"].to_numpy()[owner], 1.5).round(3)
    track = {"start": starts, "end": np.minimum(starts + _TRACK_STEP, high[owner]), "value": scores}
    lengths = genes["codons"].to_numpy() - 1
    exposure = rng.beta(2, 3, lengths.sum() // _RESIDUES_ALIKE + 1).round(3)
    tables = {
        key: pa.table({"contig": [name] * len(next(iter(columns.values()))), **columns})
        for key, columns in (
            ("genetic_map", genetic_map),
            ("neutral_regions", neutral),
            ("track", track),
        )
    }
    tables["residues"] = pa.table(
        {
            "transcript": pa.array((genes["gene"] + ".t1").repeat(lengths)),
            "residue": ranges(np.ones_like(lengths), lengths),
            "exposure": exposure.repeat(_RESIDUES_ALIKE)[: lengths.sum()],
        }
    )
    return tables


def _tissues(genes: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """In the long form of the Human Protein Atlas. One tissue leads, and the others are level."""
    levels = np.tile(1 - genes[["tau"]].to_numpy(), len(TISSUES))
    levels[np.arange(len(genes)), rng.integers(0, len(TISSUES), len(genes))] = 1
    levels *= genes[["expression"]].to_numpy() / levels.mean(axis=1, keepdims=True)
    wide = pd.DataFrame(levels.round(6), pd.Index(genes["symbol"], name="Gene"), TISSUES)
    return wide.rename_axis(columns="Tissue").stack().rename("NX").reset_index()


def _edges(genes: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Highly expressed genes have more partners."""
    weights = np.exp(0.5 * genes["level"] + rng.normal(0, 0.8, len(genes)))
    pairs = rng.choice(genes["gene"].to_numpy(), (3 * len(genes), 2), p=weights / weights.sum())
    return pd.DataFrame(pairs, columns=["gene_a", "gene_b"])


def _pathways(genes: pd.DataFrame, rng: np.random.Generator) -> str:
    """Only the first, metabolism, leans to highly expressed genes."""
    lines = []
    for number in range(_PATHWAYS):
        chance = 0.05 if number else 0.1 * np.exp(genes["level"])
        members = genes["symbol"][rng.random(len(genes)) < chance]
        name = f"pathway {number + 1}" if number else "metabolism"
        lines.append("\t".join([name, f"SET{number + 1:02d}", *members]) + "\n")
    return "".join(lines)
