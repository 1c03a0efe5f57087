"""Join the chunks' counts into the result tables, and say what deserves a second look."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from adaptrace.errors import UserError, examples, summary_text, tally
from adaptrace.formats.sites import COUNT_COLUMNS
from adaptrace.population.calls import Heterozygous
from adaptrace.population.count import ALL_SITE_COLUMNS, Counted
from adaptrace.population.filters import ADVICE, Filter
from adaptrace.population.plan import Plan
from adaptrace.population.ploidy import check_sexes
from adaptrace.population.settings import Inputs, Settings, is_polarised

MAX_BROKEN_SHARE = 0.3
LARGE_LOSS = 0.2


@dataclass(frozen=True)
class Tables:
    genes: pd.DataFrame
    filters: pd.DataFrame
    spectra: pd.DataFrame
    summary: str


def gather(plan: Plan, parts: list[Counted], inputs: Inputs, settings: Settings) -> Tables:
    genes = _genes(plan, parts)
    _check_reading_frames(genes, inputs, settings)
    filters = _filters(plan, parts, genes)
    if not is_polarised(inputs, settings):
        genes[["dn", "ds", "dn_all", "ds_all"]] = pd.NA
    spectra = pd.concat([part.spectra for part in parts], ignore_index=True)
    spectra = spectra.groupby(["gene", "degeneracy", "frequency"], as_index=False).sum()
    spectra["gene"] = plan.genes["gene"].array.take(spectra["gene"].to_numpy(int))
    heterozygous = Heterozygous()
    for part in parts:
        heterozygous.update(part.heterozygous)
    cautions = (
        plan.notes
        + check_sexes(heterozygous)
        + _loss_cautions(plan, filters, genes, spectra["snps"].sum())
        + _ploidy_caution(plan, parts)
    )
    thin = sum(part.thinly_called for part in parts)
    if thin > LARGE_LOSS * genes[ALL_SITE_COLUMNS].sum().sum():
        cautions.append(
            f"{thin:,} changes rest on under half of the samples. With so few calls, a SNP can "
            "look fixed. Compare with a run that sets `min_call_rate`."
        )
    return Tables(genes, filters, spectra, _summary(genes, plan.findings, cautions, settings))


def _genes(plan: Plan, parts: list[Counted]) -> pd.DataFrame:
    counted = pd.concat([part.genes for part in parts])
    counts = (
        counted[COUNT_COLUMNS + ALL_SITE_COLUMNS]
        .groupby(level=0)
        .sum()
        .reindex(plan.genes.index, fill_value=0)
    )
    described = counted.dropna(subset="gene_length").reindex(plan.genes.index)
    status = plan.genes["status"]
    status = status.mask((status == "ok") & described["skipped"].eq(True), "internal_stops")
    status = status.mask((status == "ok") & (counts["n_func"] + counts["n_neut"] == 0), "no_sites")
    return pd.concat(
        [
            plan.genes["gene"],
            counts[COUNT_COLUMNS],
            plan.genes.drop(columns="gene").assign(status=status),
            described[["gene_length", "gc_content", "internal_stops"]].astype(
                {"gene_length": "Int64", "internal_stops": "Int64"}
            ),
            counts[ALL_SITE_COLUMNS],
        ],
        axis=1,
    )


def _check_reading_frames(genes: pd.DataFrame, inputs: Inputs, settings: Settings) -> None:
    read = genes[genes["status"].isin(["ok", "internal_stops", "no_sites"])]
    broken = read["gene"][read["internal_stops"] > 0]
    if settings.max_internal_stops is not None and len(broken) > max(
        MAX_BROKEN_SHARE * len(read), 2
    ):
        link = "both describe the same assembly"
        if inputs.chain:
            link = f"{inputs.chain} starts from the genes' assembly"
        raise UserError(
            f"{len(broken):,} of {len(read):,} genes of {inputs.gene_file} have stop codons "
            f"inside their CDS when read from {inputs.reference}: {examples(broken, 3)}.\nCheck "
            f"that {link}, and that `genetic_code` "
            f"({settings.genetic_code}) is right for it."
        )


def _filters(plan: Plan, parts: list[Counted], genes: pd.DataFrame) -> pd.DataFrame:
    ledger = np.sum([part.ledger for part in parts], axis=0)
    for reason, bases in plan.lost.items():
        ledger[reason, 0] += bases
    table = pd.DataFrame(
        ledger, columns=["sites_removed", "func_removed", "neut_removed", "snps_removed"]
    )
    table.insert(0, "filter", [reason.label for reason in Filter])
    kept = genes["n_func"].sum() + genes["n_neut"].sum()
    table["sites_left"] = kept + ledger[:, 0].sum() - np.cumsum(ledger[:, 0])
    if kept == 0:
        worst = Filter(np.flatnonzero(ledger[:, 0])[-1])
        worst = max((r for r in ADVICE if ledger[r, 0]), key=lambda r: ledger[r, 0], default=worst)
        raise UserError(
            f"No 0-fold or 4-fold site of {plan.reference} is left: the filter '{worst.label}' "
            f"removed {ledger[worst, 0]:,} bases.\n"
            f"{ADVICE.get(worst, 'Check the inputs and `contigs`.')}"
        )
    return table


def _loss_cautions(
    plan: Plan, filters: pd.DataFrame, genes: pd.DataFrame, n_snps: int
) -> list[str]:
    cautions = []
    for reason, advice in ADVICE.items():
        removed, left = filters.loc[reason, ["sites_removed", "sites_left"]]
        if removed > (0 if reason == Filter.OUTSIDE_VCF else LARGE_LOSS) * (removed + left):
            cautions.append(
                f"'{reason.label}' removed {removed / (removed + left):.1%} of the sites that "
                f"reached it. {advice}"
            )
    lost_snps = filters["snps_removed"][Filter.LOW_CALL_RATE]
    if lost_snps and not plan.population.unlisted_is_missing:
        cautions.append(
            f"`min_call_rate` removed {lost_snps:,} SNPs, but it cannot remove sites without a "
            "record, so polymorphism is biased down against divergence."
        )
    failed = filters["snps_removed"][Filter.FAILED_FILTER]
    if failed > LARGE_LOSS * (failed + n_snps):
        cautions.append(
            f"{failed:,} of {failed + n_snps:,} variants failed the VCF's FILTER. Sites without a "
            f"record cannot fail, so polymorphism is biased down. {ADVICE[Filter.FAILED_FILTER]}"
        )
    elif genes["pn_all"].sum() + genes["ps_all"].sum() == 0:
        cautions.append("No coding SNP was counted. Check `samples` and `min_derived_frequency`.")
    return cautions


def _ploidy_caution(plan: Plan, parts: list[Counted]) -> list[str]:
    """Fewer alleles on one contig give away a sex chromosome that its name does not."""
    slots: Counter[int] = Counter()
    for part in parts:
        slots |= Counter(part.slots)
    usual = max(slots.values(), default=0)
    unusual = [
        plan.contigs[number] for number, count in sorted(slots.items()) if count < 0.9 * usual
    ]
    if not unusual:
        return []
    return [
        f"The samples have fewer alleles on {examples(unusual)} than on other contigs. If these "
        "are sex chromosomes or organelles, choose the contigs to pool under `contigs`."
    ]


def _summary(
    genes: pd.DataFrame, findings: list[str], cautions: list[str], settings: Settings
) -> str:
    cutoff = settings.min_derived_frequency
    n_func, dn, pn, n_neut, ds, ps = (
        f"{genes[column].sum():,}" if genes[column].notna().any() else "unknown"
        for column in COUNT_COLUMNS
    )
    left_out = genes["status"][genes["status"] != "ok"]
    snps = f"SNPs at frequency {cutoff:g} or more" if cutoff else "SNPs"
    lines = [
        f"{len(genes) - len(left_out):,} of {len(genes):,} coding genes have sites. Left out: "
        f"{tally(left_out)}.",
        f"0-fold sites: {n_func}; substitutions {dn}; {snps} {pn}.",
        f"4-fold sites: {n_neut}; substitutions {ds}; {snps} {ps}.",
        *findings,
    ]
    if settings.changes == "gc_conservative":
        lines.append("Only GC-conservative changes were counted.")
    return summary_text(lines, cautions)
