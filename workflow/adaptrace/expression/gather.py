"""The result tables of `expression_modes`, and its findings in words."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from adaptrace.errors import examples, summary_text
from adaptrace.expression.calls import Calls
from adaptrace.expression.comparisons import compare, no_comparisons
from adaptrace.expression.modes import Plan
from adaptrace.expression.power import SELECTED_SHARE, PowerRow, power
from adaptrace.expression.shown import shown_genes
from adaptrace.expression.study import described, require_shared_genes, samples_table
from adaptrace.formats.gene_sets import read_gene_sets

_LEFT_OUT = ["condition", "test", "regimes", "left_out", "mean_statistic", "n_called_chi2"]
_PERMUTATIONS = ["condition", "regimes", "n_called_chi2", "mean_when_shuffled", "fdr"]


def gather(
    plan: Plan, done: Mapping[object, Any], gene_sets: Path | None, cache: Path | None = None
) -> dict[str, Any]:
    study, settings = plan.study, plan.settings
    calls = {own.name: Calls(plan, own, done) for own in study.conditions if len(own.fitted)}
    genes = pd.concat(
        [
            own.rows(calls[own.name].table if own.name in calls else None)
            for own in study.conditions
        ],
        ignore_index=True,
    )
    genes = genes[["gene", "status", *next(iter(calls.values())).table.columns]]
    shifts = pd.concat([own.shifts() for own in calls.values()], ignore_index=True)
    has_power = settings.checks and settings.rule == "simulated"
    tables = {
        "genes": genes,
        "shifts": shifts,
        "samples": samples_table(study),
        "left_out": pd.DataFrame(
            [row for own in calls.values() for row in own.left_out()], columns=_LEFT_OUT
        ),
        "power": pd.DataFrame(
            [row for own in calls.values() if has_power for row in power(own, cache)],
            columns=PowerRow._fields,
        ),
        "permutations": pd.DataFrame(
            [row for own in calls.values() for row in own.permutations()], columns=_PERMUTATIONS
        ),
    }
    if settings.comparisons:
        members = read_gene_sets(gene_sets) if gene_sets else None
        if gene_sets and members is not None:
            require_shared_genes(gene_sets, members["gene"], genes["gene"])
        tables |= compare(study, genes, shifts, members, settings)
    else:
        tables |= no_comparisons()
    return tables | {"summary": _summary(plan, tables)}


def shown(plan: Plan, genes: pd.DataFrame) -> pd.DataFrame:
    """The strongest adaptive genes, or the strongest constrained ones if there are no regimes."""
    test = "adaptive" if genes["p_adaptive"].notna().any() else "constrained"
    ranked = genes.sort_values([f"p_{test}", "gene"], kind="stable")
    note = ranked["mode"].fillna(ranked["status"]) + [
        f", q {test} = {q:.2g}" * (q == q) for q in ranked[f"q_{test}"]
    ]
    paintings = {painting.name: painting for painting in plan.paintings}
    return shown_genes(plan.study, ranked.assign(note=note), plan.settings.plot_genes, paintings)


def _summary(plan: Plan, tables: Mapping[str, pd.DataFrame]) -> str:
    genes, settings, lines = tables["genes"], plan.settings, described(plan.study)
    for painting in plan.checked_paintings[:5]:
        species = np.array(plan.study.phylogeny.species)
        parts = (
            f"{label}: {examples(species[own], 4) if own.any() else 'no species'}"
            for label, own in zip(painting.labels, painting.of_species, strict=True)
        )
        lines.append(f"Regimes '{painting.name}': {'; '.join(parts)}.")
    if not plan.paintings:
        lines.append(
            "There are no regimes, so adaptation was not tested. Set `regimes`, or mark the tree."
        )
    own, theirs = genes["mode"].value_counts(), genes["mode_chi2"].value_counts()
    counts = [
        f"{counts.get('adaptive', 0):,} adaptive, {counts.get('constrained', 0):,} constrained"
        for counts in (own, theirs)
    ]
    of_all = f"Of {own.sum():,} fitted genes"
    of_all += ", counted once per condition" if len(plan.study.conditions) > 1 else ""
    if settings.rule == "simulated":
        lines.append(
            f"{of_all}: {counts[0]}, at a false discovery rate of {settings.fdr:g}. The published "
            f"rule gives {counts[1]}."
        )
    else:
        lines += [
            f"{of_all}: {counts[1]}, by the published rule.",
            "Caution: that rule calls many neutral genes adaptive, and takes error that "
            "replicates share for constraint.",
        ]
    return summary_text([*lines, *_errors(plan), *_limits(tables["power"]), *_fragility(tables)])


def _errors(plan: Plan) -> list[str]:
    """Why constraint may be hard to show."""
    if plan.settings.max_species_error is not None or plan.settings.rule != "simulated":
        return []
    errors = [own for own in plan.errors.values() if own.pair]
    if not errors:
        return ["Too few genes are there to limit the error that replicates share: any is allowed."]
    shares, limit = [own.share for own in errors], max(own.limit for own in errors)
    span = " to ".join(dict.fromkeys(f"{share:.0%}" for share in (min(shares), max(shares))))
    allowed = "any amount" if limit == np.inf else f"a `max_species_error` of up to {limit:g}"
    return [
        f"The closest species ({examples(errors[0].pair or ())}) differ by {span} of the variance "
        "among species. As that may be error that replicates share, the test of constraint "
        f"allows {allowed}."
    ]


def _limits(table: pd.DataFrame) -> list[str]:
    """What a typical condition and painting could detect."""
    found = table.groupby(["test", "effect"])["power_after_fdr"].median()
    lines = []
    if "adaptive" in found:
        enough = found["adaptive"][found["adaptive"] >= 0.5]
        size = (
            f"{enough.index[0]:g}" if len(enough) else f"more than {found['adaptive'].index[-1]:g}"
        )
        lines.append(
            f"If {SELECTED_SHARE['adaptive']:.0%} of genes shifted, finding half of them would "
            f"take a shift of {size} standard deviations among species. Smaller shifts may be "
            "common and go unseen."
        )
    if "constrained" in found:
        lines.append(
            f"If half of all genes were constrained, at best {found['constrained'].max():.0%} of "
            "them would be called. 'neutral' means only that drift was not rejected."
        )
    return lines


def _fragility(tables: Mapping[str, pd.DataFrame]) -> list[str]:
    lines, shifts = [], tables["shifts"]
    calls = (
        tables["left_out"].query("test == 'constrained'").groupby("left_out")["n_called_chi2"].sum()
    )
    if len(calls) and 2 * calls.min() < calls["none"]:
        lines.append(
            f"Caution: without {calls.idxmin()}, the published rule's rejections of drift fall "
            f"from {calls['none']:,} to {calls.min():,}. See left_out.tsv."
        )
    if len(shifts) and (
        lone := ((shifts["called"] == "yes") & (shifts["p_without_lineage"] > 0.05)).sum()
    ):
        lines.append(
            f"Caution: {lone:,} adaptive calls rest on one of several lineages, and are no sign of "
            "convergence. See `p_without_lineage` in shifts.tsv."
        )
    return lines
