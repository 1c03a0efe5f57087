"""What an analysis found, in a few lines."""

import numpy as np
import pandas as pd

from adaptrace.errors import examples, summary_text, tally
from adaptrace.gamma.convergence import unconverged
from adaptrace.gamma.draws import Draws
from adaptrace.stats.hypergeometric import at_least

_FEW_CODONS, _FEW_CHANGES, _FEW_SUBSTITUTIONS = 2000, 50, 5
_NOTABLE_SHARE = 0.1


def summary(draws: Draws, sites: pd.DataFrame, genes: pd.DataFrame) -> str:
    study, settings, table = draws.problem.study, draws.problem.settings, draws.parameters
    loci = study.given.drop_duplicates("locus")
    lines = [f"{len(study.loci):,} of {len(loci):,} loci, with {study.starts[-1]:,} codons."]
    if len(study.loci) < len(loci):
        skipped = loci["status"][loci["status"] != "ok"]
        lines.append(f"Skipped: {tally(skipped)}. genes.tsv gives the reasons.")
    if stops := study.given.loc[study.given["status"] == "ok", "stops_masked"].sum():
        lines.append(f"Stop codons masked inside sequences: {stops:,}.")
    effort = f"{settings.chains} chains of {draws.runs[0].sweeps:,} sweeps"
    if failed := unconverged(table, genes):
        lines.append(
            f"NOT CONVERGED after {effort}: {examples(failed, 8)}. Do not rely on these results. "
            "Raise `max_sweeps` and rerun, which goes on from here."
        )
    else:
        ess, rhat = draws.worst
        lines.append(f"Converged after {effort}: ESS at least {ess:.0f}, R-hat at most {rhat:.3f}.")
    by_name = table.set_index(["lineage", "parameter"])

    def share(lineage: str, parameter: str) -> str:
        row = by_name.loc[lineage, parameter]
        spread = "fixed" if row["status"] == "fixed" else f"{row['low']:.0%} to {row['high']:.0%}"
        return f"{row['mean']:.0%} ({spread})"

    called = sites[sites["p_positive"] > 0.5]
    changes = genes.groupby("lineage")[["dn", "ds", "pn", "ps"]].sum(min_count=1).dropna()
    scarce = changes.index[changes["dn"] < _FEW_SUBSTITUTIONS]
    for name in study.lineages.branches:
        own = called[called["lineage"] == name]
        driven = (
            "there are too few replacements to say what drove them"
            if name in scarce
            else f"selection drove {share(name, 'realised_A+')} of the replacements at these codons"
        )
        lines.append(
            f"{name}: {share(name, 'lambda_-500')} of replacing mutations are inviable, and "
            f"{driven}. Codons more likely than not under positive selection: {len(own):,}; "
            f"loci with one: {own['locus'].nunique():,}."
        )
    if shown := [name for name in study.lineages.branches if name not in scarce]:
        lines.append(
            "The paper's A+, which extrapolates to unseen codons: "
            + examples((f"{name} {share(name, 'A+')}" for name in shown), 8)
            + ". Its prior keeps both shares above zero even without positive selection, so "
            "neither is a test for it."
        )
    if unsupported := [
        name
        for name, counts in changes.drop(scarce).iterrows()
        if by_name.loc[(name, "realised_A+"), "mean"] > _NOTABLE_SHARE and not _has_excess(counts)
    ]:
        lines.append(
            f"Caution: in {examples(unsupported)}, the pooled MK table has no significant excess "
            "of replacing substitutions, so the share that selection drove may be the prior's."
        )
    theta = 1000 / 3 * draws.thetas["mean"]
    lines.append(
        f"Theta per kb: mean {theta.mean():.3g}, s.d. {theta.std():.3g} among loci and lineages."
    )
    return summary_text([*lines, *_cautions(draws, changes[["dn", "pn"]].sum(axis=None))])


def _has_excess(counts: pd.Series) -> bool:
    dn, ds, pn, ps = counts.round().astype(int)
    return bool(at_least(np.array([dn]), dn + ds + pn + ps, np.array([dn + ds]), dn + pn) < 0.05)


def _cautions(draws: Draws, replacing: float) -> list[str]:
    study, priors = draws.problem.study, draws.problem.settings.priors
    names, largest = study.lineages.branches, study.counts.sum(axis=2).max(axis=1)
    lines = []
    if len(names) == 2:
        is_tied = draws.problem.prior.leaders[1] == 0
        lines.append(
            "Two lineages cannot show on which side a substitution lies"
            f"{', so they share T, p and the DFE' * bool(is_tied)}. Read p_positive_anywhere in "
            "sites.tsv, or add an outgroup."
        )
    if bare := [name for i, name in enumerate(names) if i >= len(largest) or largest[i] < 2]:
        lines.append(
            f"Without polymorphism ({examples(bare)}), T rests on the other lineages' theta, and "
            "harmful classes cannot be told apart."
        )
    is_little = study.starts[-1] < _FEW_CODONS or replacing < _FEW_CHANGES
    if is_little and (draws.problem.prior.is_free[:, -1]).any():
        lines.append(
            f"Caution: with {study.starts[-1]:,} codons and {replacing:,.0f} replacing changes, "
            "the DFE is mostly its prior, which makes two in five mutations beneficial. Add loci, "
            "or set `fixed` or `priors` from a larger study."
        )
    for key, bounds in (("theta", priors.theta), ("T", priors.T), ("kappa", priors.kappa)):
        if np.median(draws.arrays[key], axis=(0, 1)).max() > 0.8 * bounds[1]:
            lines.append(f"Caution: {key} presses on its upper bound. See `priors`.")
    return lines
