"""Gene models from any source, as transcripts and their pieces."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from adaptrace.errors import UserError, examples
from adaptrace.formats.annotation import read_annotation
from adaptrace.formats.coding_bases import CodingBases
from adaptrace.formats.dbnsfp import read_dbnsfp
from adaptrace.formats.sift import SIFT_COMPANION, read_sift
from adaptrace.formats.site_lists import read_site_list
from adaptrace.genetics.codes import Bytes
from adaptrace.genetics.contigs import Aliases
from adaptrace.genetics.intervals import Keys, ranges
from adaptrace.population.filters import Filter
from adaptrace.population.settings import Inputs, Settings
from adaptrace.population.transcripts import choose_transcripts


@dataclass(frozen=True)
class GeneModels:
    transcripts: pd.DataFrame  # as `choose_transcripts` gives them
    pieces: pd.DataFrame  # transcript, contig, start, end; by transcript, and 5' to 3' within one
    classes: Bytes | None = None  # what the source says of each base of the pieces
    width: int = 3  # 1 where the source lists sites, and no codons
    lost: Counter[Filter] = field(default_factory=Counter)
    contig_notes: dict[str, str] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)

    def bases_of(self, pieces: pd.DataFrame) -> Keys:
        """Where the bases of some of the pieces are in `classes`."""
        lengths = (self.pieces["end"] - self.pieces["start"]).to_numpy()
        return ranges((np.cumsum(lengths) - lengths)[pieces.index], lengths[pieces.index])


def read_gene_models(inputs: Inputs, settings: Settings, aliases: Aliases) -> GeneModels:
    if inputs.annotation:
        annotation = read_annotation(inputs.annotation)
        chosen = choose_transcripts(annotation.transcripts, aliases, settings)
        return GeneModels(*chosen, contig_notes=annotation.contig_notes)
    tables, pieces, classes, lost, n = [], [], [], Counter[Filter](), 0
    seen: set[tuple[str, str]] = set()
    repeated, silent = [], dict.fromkeys(inputs.dbnsfp or inputs.sift4g or [])
    for path, part in _coding_bases(inputs, settings):
        silent.pop(path, None)
        named = list(zip(part.transcripts["contig"], part.transcripts["gene"], strict=True))
        is_new = np.array([key not in seen for key in named], bool)
        repeated += part.transcripts["gene"][~is_new].tolist()
        seen.update(named)
        table, part = _chosen(part, is_new, settings)
        own = as_pieces(part.owner, part.positions, (table["strand"] == "-").to_numpy())
        pieces.append(own.assign(transcript=own["transcript"] + n))
        tables.append(table)
        classes.append(part.classes.ravel())
        lost.update({Filter.INCOMPLETE_CODON: part.incomplete, Filter.STOP_CODON: part.stops})
        n += len(table)
    if not any(map(len, classes)):
        raise UserError(
            f"{inputs.gene_file} holds no whole codon.\nGive the complete file, not only the "
            "rows of some variants."
        )
    models = GeneModels(
        pd.concat(tables, ignore_index=True),
        pd.concat(pieces, ignore_index=True),
        np.concatenate(classes),
        1 if inputs.degeneracy else 3,
        lost,
    )
    if repeated:
        models.cautions.append(f"These genes come twice, and count once: {examples(repeated)}.")
    if empty := [path.name for path in silent if not SIFT_COMPANION.search(path.name)]:
        models.cautions.append(f"These files have no coding row: {examples(empty)}.")
    return with_spans(models, aliases, "no_whole_codon")


def _coding_bases(inputs: Inputs, settings: Settings) -> Iterator[tuple[Path, CodingBases]]:
    for path in inputs.dbnsfp or []:
        for part in read_dbnsfp(path, settings.dbnsfp_assembly, settings.genetic_code):
            yield path, part
    for path in inputs.sift4g or []:
        yield from ((path, part) for part in read_sift(path))
    if inputs.degeneracy:
        yield from ((inputs.degeneracy, part) for part in read_site_list(inputs.degeneracy))


def _chosen(
    part: CodingBases, is_new: np.ndarray, settings: Settings
) -> tuple[pd.DataFrame, CodingBases]:
    """The transcripts to use, and their bases."""
    table = part.transcripts.assign(status="ok", phase=0, code=settings.genetic_code)
    table["length"] = np.bincount(part.owner, minlength=len(table))
    ranked = table.sort_values(["length", "transcript"], ascending=[False, True])
    table["is_longest"] = ~ranked.duplicated(["contig", "gene"])
    is_used = (table["is_longest"] | (settings.isoforms == "all")).to_numpy() & is_new
    kept = is_used[part.owner]
    part = part._replace(
        owner=(np.cumsum(is_used) - 1)[part.owner[kept]],
        positions=part.positions[kept],
        classes=part.classes[kept],
    )
    return table[is_used], part


def as_pieces(owner: Keys, positions: Keys, is_minus: np.ndarray) -> pd.DataFrame:
    """Runs of neighbouring bases. owner: (n,); positions: (n, width); is_minus: (transcripts,)."""
    owner, positions = owner.repeat(positions.shape[1]), positions.ravel()
    opens = np.ones(len(owner), bool)
    steps = np.where(is_minus, -1, 1).astype(np.int8).take(owner[1:])
    opens[1:] = (owner[1:] != owner[:-1]) | (np.diff(positions) != steps)
    firsts, lasts = positions[opens], positions[np.roll(opens, -1)]
    edges = {"start": np.minimum(firsts, lasts), "end": np.maximum(firsts, lasts) + 1}
    return pd.DataFrame({"transcript": owner[opens], **edges})


def with_spans(models: GeneModels, aliases: Aliases, status_if_empty: str) -> GeneModels:
    """Give transcripts the span and length of their pieces, and pieces their contig."""
    table, pieces = models.transcripts, models.pieces
    spans = (
        pieces.assign(length=pieces["end"] - pieces["start"])
        .groupby("transcript")
        .agg({"start": "min", "end": "max", "length": "sum"})
        .reindex(table.index, fill_value=0)
    )
    is_empty = (spans["length"] == 0) & (table["status"] == "ok")
    table = table.assign(**spans, status=table["status"].mask(is_empty, status_if_empty))
    contigs = pd.Categorical(table["contig"].map(aliases.canonical))
    pieces = pieces.assign(contig=contigs.take(pieces["transcript"].to_numpy()))
    return replace(models, transcripts=table, pieces=pieces)
