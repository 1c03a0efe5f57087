"""Do the branch-site test and gammaMap call the same codons?"""

import io
from collections.abc import Collection, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from adaptrace.evidence.findings import KEYS, Findings, read_columns, yes_no
from adaptrace.evidence.settings import Settings
from adaptrace.formats.files import open_bytes
from adaptrace.formats.tables import format_cell

PAIR = ["lineage", "branch_site", "gammamap"]
_CODONS = ["gene", *PAIR, "site", "codon", "beb", "p_positive", "by_branch_site", "by_gammamap"]
_AGREEMENT = [
    *("gene", *PAIR, "status", "paired_by", "n_codons", "n_branch_site", "n_gammamap"),
    *("n_both", "expected", "rank_correlation"),
]


def compare_codons(
    found: Sequence[Findings], settings: Settings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each codon that both methods saw, and one for each gene and lineage."""
    scans, maps = (
        [own for own in found if own.source.method == method and own.source.sites]
        for method in ("branch_site", "gammamap")
    )
    codons, agreement = [], []
    for scan, gamma in product(scans, maps):
        shared = scan.calls[KEYS].merge(gamma.calls[KEYS])
        if shared.empty:
            continue
        genes = set(shared["gene"])
        ours = _sites(scan, genes, "gene", "foreground", ["site", "beb", "position", "missing"])
        theirs = _sites(gamma, genes, "locus", "lineage", ["codon", "p_positive", "sequences"])
        is_called = scan.calls.set_index(KEYS)["called"]
        for key in shared.itertuples(index=False, name=None):
            names = dict(zip(["gene", *PAIR], (*key, scan.name, gamma.name), strict=True))
            if key not in ours or key not in theirs:
                agreement.append(names | {"status": "no_sites"})
            elif not (column := _numbering(ours[key], theirs[key])):
                agreement.append(names | {"status": "different_lengths"})
            else:
                both = ours[key].merge(theirs[key], left_on=column, right_on="codon")
                both["by_branch_site"] = (both["beb"] >= settings.min_beb) & is_called[key]
                both["by_gammamap"] = both["p_positive"] > settings.min_p_positive
                codons.append(both.assign(**names)[_CODONS])
                agreement.append(names | {"status": "ok", "paired_by": column} | _agreement(both))
    table = pd.concat(codons, ignore_index=True) if codons else pd.DataFrame(columns=_CODONS)
    for column in ("by_branch_site", "by_gammamap"):
        table[column] = yes_no(table[column], table[column].notna())
    return table, pd.DataFrame(agreement).reindex(columns=_AGREEMENT)


def _sites(
    found: Findings, genes: Collection[str], gene: str, lineage: str, numbers: list[str]
) -> dict[tuple[str, str], pd.DataFrame]:
    """By gene and lineage, under their joined names."""
    assert found.source.sites is not None
    ids = [own for own, joined in found.ids.items() if joined in genes]
    content = _lines_of(found.source.sites, ids)
    table = read_columns(found.source.sites, [gene, lineage], numbers, content)
    keys = [table[gene].map(found.ids), table[lineage].map(found.lineages)]
    return dict(iter(table[numbers].groupby(keys)))


def _lines_of(path: Path, ids: Sequence[str]) -> io.BytesIO:
    """A scan's sites can fill gigabytes, and gammaMap has few of its genes."""
    wanted = {text.encode() for own in ids for text in (own, format_cell(own))}
    with open_bytes(path) as lines:
        kept = [lines.readline(), *(line for line in lines if line.partition(b"\t")[0] in wanted)]
    return io.BytesIO(b"".join(kept))


def _numbering(scan: pd.DataFrame, gamma: pd.DataFrame) -> str | None:
    """gammaMap's length shows whether it read the same alignment, or the reference's sequence."""
    last = gamma.loc[gamma["sequences"] != 0, "codon"].max()
    filled = scan[scan["missing"] < 1]
    return next((key for key in ("site", "position") if filled[key].max() == last), None)


def _agreement(both: pd.DataFrame) -> dict[str, Any]:
    first, second = both["by_branch_site"], both["by_gammamap"]
    scores = both[["beb", "p_positive"]]
    varies = (scores.nunique() > 1).all()
    return {
        "n_codons": len(both),
        "n_branch_site": first.sum(),
        "n_gammamap": second.sum(),
        "n_both": (first & second).sum(),
        "expected": first.sum() * second.mean(),
        "rank_correlation": scores.corr("spearman").iloc[0, 1] if varies else np.nan,
    }
