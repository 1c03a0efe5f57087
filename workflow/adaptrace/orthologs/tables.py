"""The result tables and the summary of `orthologs`."""

from typing import Any

import numpy as np
import pandas as pd

from adaptrace.errors import UserError, examples, summary_text, tally
from adaptrace.orthologs.align import Group
from adaptrace.orthologs.counts import joined
from adaptrace.orthologs.plan import Plan
from adaptrace.orthologs.settings import Settings

_FATES = {
    "ok": "used",
    "paralog": "paralog",
    "group_skipped": "group_skipped",
    "unalignable": "unalignable",
    "not_found": "not_found",
    "no_files": "not_found",
    "in_several_groups": "paralog",
}
_FATE_COLUMNS = ["used", "paralog", "group_skipped", "unalignable", "bad_cds", "not_found"]
_EXPECTED = ("ok", "paralog", "same_gene", "group_skipped", "no_files")


def result_tables(plan: Plan, found: list[Group], settings: Settings) -> dict[str, Any]:
    genes = plan.genes.copy()
    dropped = {row: status for group in found for row, status in group.dropped.items()}
    genes.loc[list(dropped), "status"] = list(dropped.values())
    runs = np.array([run for group in found for run in group.masked], np.int64).reshape(-1, 3)
    genes["masked_codons"] = np.bincount(
        runs[:, 0], runs[:, 2] - runs[:, 1] + 1, len(genes)
    ).astype(int)
    used = genes[genes["status"] == "ok"]
    groups = _groups(found, genes, used)
    if used.empty:
        raise UserError(
            f"None of the {len(groups):,} orthogroups can be used: {tally(groups['status'])}.\n"
            f"Their genes: {tally(genes['status'])}. Lower `min_species` from "
            f"{settings.min_species}, or choose another rule for `paralogs`."
        )
    matrix, on_lengths = joined(used, plan.counts)
    names = ["orthogroup", "species", "gene", "transcript"]
    masked = genes.loc[runs[:, 0], names].assign(first_codon=runs[:, 1], last_codon=runs[:, 2])
    lines = _on_groups(groups, settings) + plan.notes + _on_genes(genes, list(plan.counts))
    if plan.counts:
        n_samples = sum(own.counts.shape[1] for own in plan.counts.values())
        lines.append(
            f"Joined the raw counts of {n_samples:,} samples for {len(matrix):,} groups: fit them "
            f"with `transform: counts`. {on_lengths}"
        )
    shown = genes.assign(counted=genes["counted"].map({True: "yes", False: "no"}))
    return {
        "matrix": matrix,
        "id_map": used[[*names, "id"]].reset_index(drop=True),
        "groups": groups,
        "genes": shown[[*names, "id", "status", "codons", "masked_codons", "counted"]],
        "species": _species(genes, used, plan),
        "masked": masked.reset_index(drop=True),
        "summary": summary_text(lines),
    }


def _groups(found: list[Group], genes: pd.DataFrame, used: pd.DataFrame) -> pd.DataFrame:
    groups = pd.DataFrame(
        [(group.name, group.status, group.columns) for group in found],
        columns=["orthogroup", "status", "columns"],
    ).set_index("orthogroup")
    own = used.groupby("orthogroup")
    groups["n_listed"] = genes.groupby("orthogroup").size()
    groups["n_species"] = own.size().reindex(groups.index, fill_value=0)
    groups["n_counted"] = own["counted"].sum().reindex(groups.index, fill_value=0)
    share = own["masked_codons"].sum() / own["codons"].sum()
    groups["masked_share"] = share.reindex(groups.index).where(groups["status"] == "ok")
    return groups.reset_index()


def _species(genes: pd.DataFrame, used: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    genes = genes[(genes["status"] != "same_gene") & (genes["species"] != "")]
    fates = genes["status"].map(_FATES).fillna("bad_cds")
    table = fates.groupby(genes["species"]).value_counts().unstack(fill_value=0)
    table = table.reindex(columns=_FATE_COLUMNS, fill_value=0).rename_axis(columns=None)
    own = used.groupby("species")
    table["counted"] = own["counted"].sum().reindex(table.index, fill_value=0)
    table["masked_share"] = own["masked_codons"].sum() / own["codons"].sum()
    reads = {name: counts.counts.sum() for name, counts in plan.counts.items()}
    table["samples"] = [len(reads.get(name, ())) for name in table.index]
    table["reads_per_sample"] = pd.Series({k: v.mean() for k, v in reads.items()}, dtype=float)
    return table.reset_index()


def _on_groups(groups: pd.DataFrame, settings: Settings) -> list[str]:
    aligned, lines = groups[groups["status"] == "ok"], []
    if len(aligned):
        masking = f"{aligned['masked_share'].mean():.1%} of a group's codons are masked on average."
        lines.append(
            f"Aligned {len(aligned):,} of {len(groups):,} orthogroups, with a median of "
            f"{aligned['n_species'].median():g} species (`paralogs: {settings.paralogs}`). "
            + (
                masking
                if settings.mask
                else "Caution: without masking, errors look like selection."
            )
        )
    if len(aligned) < len(groups):
        lines.append(f"Groups not aligned: {tally(groups['status'][groups['status'] != 'ok'])}.")
    return lines


def _on_genes(genes: pd.DataFrame, with_counts: list[str]) -> list[str]:
    is_uncounted = (
        (genes["status"] == "ok") & ~genes["counted"] & genes["species"].isin(with_counts)
    )
    lines = [f"Genes: {tally(genes['status'])}."]
    problems = genes["status"].mask(is_uncounted, "not in the counts")
    for problem, rows in genes[~problems.isin(_EXPECTED)].groupby(problems):
        shown = (rows["id"] + " (" + rows["species"].replace("", "no species") + ")").tolist()
        lines.append(f"Caution: {problem}, {len(rows):,} genes: {examples(shown, 3)}.")
    return lines
