"""A scan's findings and cautions in words."""

from collections.abc import Mapping, Sequence

import pandas as pd

from adaptrace.codon.foregrounds import Design, branches_of
from adaptrace.codon.settings import Settings
from adaptrace.errors import UserError, examples, summary_text

_CAUTIONS = {
    "multiple_changes": "rest on a few codons with several changes, as double mutations give",
    "gc_bias": "have an excess of changes from A or T to G or C, as biased gene conversion gives",
    "run_of_sites": "have selected sites or changes in a run, as alignment errors give",
    "beside_gaps": "have most of their signal beside gaps",
    "saturated": "have a saturated foreground branch",
    "empty_lineage": "have a foreground lineage with no changes",
    "one_lineage": "are not significant without one of their lineages",
}


def _reasons(skipped: pd.DataFrame) -> list[str]:
    """The commonest reasons, each with its first gene."""
    counts = skipped["status"].value_counts().head(6)
    firsts = skipped.drop_duplicates("status").set_index("status").loc[counts.index]
    return [
        f"  {first.Index} ({count:,}), such as {first.gene}: {first.message}"
        for first, count in zip(firsts.itertuples(), counts, strict=True)
    ]


def refuse_if_nothing_fitted(genes: pd.DataFrame, fits: pd.DataFrame, tests: pd.DataFrame) -> None:
    if fits["lnL"].isna().all():
        sources = dict(zip(genes["gene"], genes["source"], strict=True))
        reasons = _reasons(tests.assign(gene=tests["gene"].map(sources)))
        lead = "The gene" if len(genes) == 1 else f"None of the {len(genes):,} genes"
        verb = "could not" if len(genes) == 1 else "could"
        raise UserError("\n".join([f"{lead} {verb} be fitted:", *reasons]))


def summarise(
    tables: Mapping[str, pd.DataFrame], designs: Sequence[Design], settings: Settings
) -> str:
    genes, tests = tables["genes"], tables["tests"]
    is_fitted = genes["status"] == "ok"
    lines = [f"Fitted {is_fitted.sum():,} of {len(genes):,} genes."]
    lines += _foregrounds(designs, settings)
    if "A_alt" in settings.fitted:
        lines += _findings(tests, tables["hits"], settings)
    lines += _other_findings(tables["other_tests"], settings)
    if not is_fitted.all():
        lines += [f"Caution: genes skipped: {(~is_fitted).sum():,}.", *_reasons(genes[~is_fitted])]
    lost = tests["p_value"].isna() & tests["gene"].isin(genes.loc[is_fitted, "gene"])
    if (lost := lost & (tests["status"] != "not_requested")).any():
        lines += [f"Caution: tests skipped: {lost.sum():,}.", *_reasons(tests[lost])]
    if len(stops := tables["stops"]):
        lines.append(
            f"Caution: stop codons masked: {len(stops):,}, in "
            f"{examples(stops['gene'].unique(), 3)}. See stops.tsv."
        )
    if len(stuck := tables["fits"].loc[tables["fits"]["status"] == "not_converged", "gene"]):
        lines.append(f"Caution: the search did not settle for {examples(stuck.unique())}.")
    return summary_text(lines)


def _foregrounds(designs: Sequence[Design], settings: Settings) -> list[str]:
    design, lines = designs[0], []
    if settings.foreground == ["each"] and design.foregrounds:
        lines.append("Each branch was the foreground in turn.")
    elif all(other.tree.names == design.tree.names for other in designs):
        for name, lineages in list(design.found.items())[:10]:
            count = len(branches_of(lineages))
            below = " and the branches below" if count > len(lineages) else ""
            lines.append(f"Foreground '{name}': {examples(lineages)}{below}.")
    elif design.foregrounds:
        lines.append(
            "Each gene has its own tree. `lineages` in tests.tsv names the tested branches."
        )
    if at_root := dict.fromkeys(name for own in designs for name in own.at_root):
        lines.append(
            f"Caution: {examples(at_root)} starts at the root, whose two branches merge in an "
            "unrooted tree. Both were tested as one; add an outgroup to tell them apart."
        )
    return lines


def _findings(tests: pd.DataFrame, checks: pd.DataFrame, settings: Settings) -> list[str]:
    hits = tests[tests["significant"] == "yes"].sort_values("p_value", kind="stable")
    n_tests, n_nominal = tests["p_value"].notna().sum(), (tests["p_value"] < 0.05).sum()
    lines = [
        f"Branch-site test 2: {len(hits):,} of {n_tests:,} significant at a false discovery rate "
        f"of {settings.fdr:g}; {n_nominal:,} with p < 0.05."
    ]
    shown = tests[tests["p_value"].notna()] if n_tests == 1 else hits
    has_several = tests["foreground"].nunique() > 1
    if len(shown):
        named = (
            f"{row.gene}{f' on {row.foreground}' * has_several} (statistic {row.statistic:.2f}, "
            f"p = {row.p_value:.2g})"
            for row in shown.itertuples()
        )
        lines.append(f"{'Strongest: ' if n_tests > 1 else ''}{examples(named, 3)}.")
    if len(hits) and settings.diagnose:
        signs = hits["cautions"].str.split(",").explode().value_counts()
        lines += [
            f"Caution: {signs[sign]:,} of the {len(hits):,} hits {meaning} (`{sign}`)."
            for sign, meaning in _CAUTIONS.items()
            if sign in signs
        ]
        clear = checks[(checks["significant"] == "yes") & (checks["cautions"] == "none")]
        lines.append(
            f"Hits with no caution: {len(clear):,}, of which "
            f"{(clear['p_without'] <= 0.05).sum():,} keep p <= 0.05 without their codons of "
            "several changes. See hits.tsv."
        )
    return lines


def _strongest(tests: pd.DataFrame) -> str:
    genes = tests[tests["significant"] == "yes"].sort_values("p_value", kind="stable")["gene"]
    return f": {examples(genes.unique(), 3)}" if len(genes) else ""


def _other_findings(other: pd.DataFrame, settings: Settings) -> list[str]:
    lines = [
        f"{test}: {(own['significant'] == 'yes').sum():,} of {own['p_value'].notna().sum():,} "
        f"significant at a false discovery rate of {settings.fdr:g}{_strongest(own)}."
        for test, own in other.groupby("test", sort=False)
    ]
    if "A_alt" not in settings.fitted:
        lines.append("The estimates are in fits.tsv.")
    if (other["test"] == "test_1").any():
        lines.append(
            "Caution: test 1 also responds to relaxed constraint, so it shows no selection."
        )
    return lines
