"""Sort genes into the two groups of a contrast."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from adaptrace.array_types import Floats, Indices, Mask
from adaptrace.errors import UserError, examples, suggestion, tally
from adaptrace.mk.groups.genes import Genes
from adaptrace.mk.groups.settings import Condition, Contrast
from adaptrace.stats.matching import UNMATCHED, nearest_controls, propensity

GROUPS = ("high", "low")
_OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


@dataclass(frozen=True)
class Groups:
    """The genes of one test. Labels are exchangeable within a stratum: a quantile, or a pair."""

    name: str
    design: str  # plain, matched, within, or quantile for one part of a `within`
    rows: Indices
    is_high: Mask
    strata: Indices
    held: tuple[str, ...] = ()  # the features that the design is to hold equal

    def __iter__(self) -> Iterator[tuple[str, Indices]]:
        return zip(GROUPS, (self.rows[self.is_high], self.rows[~self.is_high]), strict=True)

    def weights(self) -> Floats:
        """(2, rows): what each gene counts for if it is high, and if it is low.

        Pooled over quantiles, a gene counts in proportion to the other group's share of its own.
        Each quantile then weighs the same in both groups, however unevenly it is split.
        """
        if self.design != "within":
            return np.ones((2, len(self.rows)))
        n_high, n = np.bincount(self.strata, self.is_high), np.bincount(self.strata)
        share = n_high[self.strata] / n[self.strata]
        return 2 * np.array([1 - share, share])

    def weighted(self, values: Floats) -> list[Floats]:
        """Each group's part of `values` (all genes, ...), times its weights."""
        return [
            (values[self.rows[own]].T * weights[own]).T
            for own, weights in zip((self.is_high, ~self.is_high), self.weights(), strict=True)
        ]


@dataclass(frozen=True)
class Split:
    groups: Groups
    quantiles: list[Groups]
    members: pd.DataFrame  # a row per gene: its group, or why it has none
    candidates: Groups  # before matching


def meets(genes: Genes, condition: Condition) -> Mask:
    values = genes.feature(condition.feature)
    return np.asarray(_OPERATORS[condition.operator](values, condition.value) & ~np.isnan(values))


def split(name: str, contrast: Contrast, genes: Genes) -> Split:
    status = np.array(genes.table["status"], object)

    def leave_out(where: Mask | Indices, reason: str) -> None:
        status[where] = np.where(status[where] == "ok", reason, status[where])

    values = _membership(name, contrast.set, genes) if contrast.set else None
    if values is None:
        values = genes.feature(str(contrast.feature))
    else:
        leave_out(np.isnan(values), "unknown_to_gene_sets")
    for feature in contrast.features:
        leave_out(np.isnan(genes.feature(feature)), f"missing_feature:{feature}")
    for condition in contrast.conditions:
        leave_out(~meets(genes, condition), "not_among")
    rows = np.flatnonzero(status == "ok")
    if not len(rows):
        ranges = "".join(f" {_described(f, genes.feature(f))}" for f in contrast.features)
        raise UserError(
            f"Contrast '{name}' has no genes. Genes by status: {tally(status)}.{ranges}\n"
            "Loosen `among`, or use features that have values for the same genes."
        )
    strata = np.zeros(len(rows), np.intp)
    if contrast.within:
        strata = _quantile_of(genes.feature(contrast.within)[rows], contrast.quantiles)
    is_high, is_low = np.zeros((2, len(rows)), bool)
    for stratum in np.unique(strata):
        own = strata == stratum
        is_high[own], is_low[own] = _ends(values[rows[own]], contrast)
    _require_both(name, contrast, values[rows], genes.table["gene"][rows], is_high, is_low)
    kept = is_high | is_low
    leave_out(rows[~kept], "between_groups")
    held = (contrast.within,) if contrast.within else tuple(contrast.match)
    groups = candidates = Groups(name, "plain", rows[kept], is_high[kept], strata[kept], held)
    scores, quantiles = np.full(len(status), np.nan), []
    if contrast.within:
        quantiles = [
            _part(candidates, f"{name}:{stratum + 1}", "quantile", candidates.strata == stratum)
            for stratum in np.unique(strata)
        ]
        groups = _with_both_groups(candidates)
        leave_out(np.setdiff1d(candidates.rows, groups.rows), "one_group_in_quantile")
    if contrast.match:
        groups, scores[candidates.rows] = _matched(candidates, contrast, genes)
        leave_out(np.setdiff1d(candidates.rows, groups.rows), "unmatched")
    members = pd.DataFrame(
        {
            "contrast": name,
            "gene": genes.table["gene"],
            "status": status,
            "group": pd.Series(np.where(groups.is_high, *GROUPS), groups.rows),
            "quantile": pd.Series(strata + 1 if contrast.within else None, rows, "Int64"),
            "pair": pd.Series(groups.strata + 1 if contrast.match else None, groups.rows, "Int64"),
            "propensity": scores,
        }
    )
    return Split(groups, quantiles, members, candidates)


def _membership(name: str, wanted: str, genes: Genes) -> Floats:
    """1 for members, 0 for others, and NaN for genes that the collection could not have listed."""
    holders = {}
    for key, (members, is_covered) in genes.collections.items():
        labels = (members[column].str.casefold() for column in ("set", "description"))
        if (is_named := np.any([own == wanted.casefold() for own in labels], axis=0)).any():
            holders[key] = members["row"][is_named], is_covered
    if not holders:
        known = (own for c in genes.collections.values() for own in c.members["set"].unique())
        raise UserError(
            f"Contrast '{name}': no set in `gene_sets` that holds any of the genes is called "
            f"'{wanted}'.\n{suggestion(wanted, known)}"
        )
    if len(holders) > 1:
        raise UserError(
            f"Contrast '{name}': the set '{wanted}' is in several collections: "
            f"{examples(holders)}.\nRename it in all but one."
        )
    rows, is_covered = next(iter(holders.values()))
    values = np.where(is_covered, 0.0, np.nan)
    values[rows] = 1.0
    return values


def _quantile_of(values: Floats, count: int) -> Indices:
    """Equal values stay together, so ties can leave a quantile empty."""
    edges = np.quantile(values, np.arange(1, count) / count)
    return np.searchsorted(edges, values, side="left")


def _ends(values: Floats, contrast: Contrast) -> tuple[Mask, Mask]:
    """Which are high, and which low. Equal values are never parted: row order would decide."""
    high, low = (1.0, None) if contrast.set else (contrast.high, contrast.low)
    if high is not None:
        return values >= high, values < high if low is None else values <= low
    if low is not None:
        return values > low, values <= low
    fraction = contrast.fraction or 0.5
    lower, upper = np.quantile(values, [fraction, 1 - fraction])
    is_high = values > upper if upper < values.max() else values >= upper
    return is_high, (values <= lower) & ~is_high


def _described(name: str, values: Floats) -> str:
    known = values[~np.isnan(values)]
    if not len(known):
        return f"'{name}' has no values."
    return f"'{name}' runs from {known.min():g} to {known.max():g} (median {np.median(known):g})."


def _require_both(
    name: str, contrast: Contrast, values: Floats, ids: "pd.Series[str]", *groups: Mask
) -> None:
    for label, chosen in zip(GROUPS, groups, strict=True):
        if chosen.any():
            continue
        cause = _described(str(contrast.feature), values)
        if contrast.set:
            cause = f"{'None' if label == 'high' else 'Each'} is in the set '{contrast.set}'."
        rule = contrast.model_dump(
            include={"high", "low", "among", "within"}, exclude_defaults=True
        )
        shown = (f"{gene} ({value:g})" for gene, value in zip(ids, values, strict=True))
        raise UserError(
            f"Contrast '{name}': the {label} group is empty. Of its {len(values):,} genes: {cause}"
            f"\n  asked for: {examples(f'{k}: {v}' for k, v in rule.items()) if rule else 'both'}"
            f"\n  genes and their values: {examples(shown, 3)}\n"
            "Choose a rule that leaves genes on both sides. Thresholds apply to values as given, "
            "before any transform."
        )


def _part(groups: Groups, name: str, design: str, chosen: Mask) -> Groups:
    own = groups.rows[chosen], groups.is_high[chosen], groups.strata[chosen]
    return Groups(name, design, *own, groups.held)


def _with_both_groups(groups: Groups) -> Groups:
    """A quantile with one group alone would bring back the feature that is to be held equal."""
    mixed = np.intersect1d(groups.strata[groups.is_high], groups.strata[~groups.is_high])
    if not len(mixed):
        raise UserError(
            f"Contrast '{groups.name}': no quantile has genes of both groups.\n"
            "Use fewer `quantiles`, or hold another feature equal."
        )
    return _part(groups, groups.name, "within", np.isin(groups.strata, mixed))


def _matched(groups: Groups, contrast: Contrast, genes: Genes) -> tuple[Groups, Floats]:
    """The pairs, and every candidate's propensity score."""
    scores = propensity(genes.covariates(contrast.match, groups.rows), groups.is_high)
    if scores is None:
        raise UserError(
            f"Contrast '{groups.name}': {examples(contrast.match)} tell the groups apart without "
            "error, so no gene has a counterpart.\nMatch on other features."
        )
    width = contrast.caliper * float(scores.std(ddof=1)) if contrast.caliper else np.inf
    treated, controls = scores[groups.is_high], scores[~groups.is_high]
    partners = nearest_controls(treated, controls, width)
    paired = partners != UNMATCHED
    if not paired.any():
        raise UserError(
            f"Contrast '{groups.name}': no pair lies within the caliper of {contrast.caliper:g}. "
            f"{_described('high', treated)} {_described('low', controls)}\nWiden `caliper`."
        )
    (_, high), (_, low) = groups
    pairs = replace(
        groups,
        design="matched",
        rows=np.concatenate([high[paired], low[partners[paired]]]),
        is_high=np.repeat([True, False], paired.sum()),
        strata=np.tile(np.arange(paired.sum()), 2),
    )
    return pairs, scores
