"""EvoGeneX's comparisons of tissues and sexes: overlaps, enrichment, clustering and divergence."""

from collections.abc import Iterator
from functools import reduce
from itertools import product

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

from adaptrace.array_types import Floats
from adaptrace.expression.settings import ModesSettings
from adaptrace.expression.study import Condition, Study
from adaptrace.genetics.taxa import one_node_named
from adaptrace.stats.curves import fit_curves
from adaptrace.stats.fdr import q_values
from adaptrace.stats.hypergeometric import at_least

COLUMNS = {
    "overlaps": "conditions n_conditions n_genes",
    "sex_overlaps": "organ test regimes n_genes n_male n_female n_both expected p_value",
    "enrichment": "group set description n_in_set n_both expected p_value q_value",
    "pca": "condition species sex organ pc1 pc2 pc1_share pc2_share",
    "clusters": "distance node parent_node height condition species",
    "divergence": "condition group reference species distance divergence",
    "divergence_fits": "condition group measure n_genes v_max k r_squared",
}
SEPARATOR = "; "
_ENRICHED_OVERLAPS = 20
_SET_SIZES = (5, 500)
_HIGHEST_LOG = 100
_FEWEST_GENES = 20  # for a correlation or a test of enrichment
Row = tuple[object, ...]


def _frame(key: str, rows: Iterator[Row] | list[Row]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=COLUMNS[key].split())


def no_comparisons() -> dict[str, pd.DataFrame]:
    return {key: _frame(key, []) for key in COLUMNS}


def compare(
    study: Study,
    genes: pd.DataFrame,
    shifts: pd.DataFrame,
    gene_sets: pd.DataFrame | None,
    settings: ModesSettings,
) -> dict[str, pd.DataFrame]:
    fitted = genes[genes["status"] == "ok"].assign(
        called=lambda own: own["q_constrained"] <= settings.fdr
    )
    constrained = fitted[fitted["called"]]
    patterns = constrained.groupby("gene")["condition"].agg(SEPARATOR.join)
    sizes = patterns.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    groups = {
        f"{mode} in {name}": (own.loc[is_called, "gene"], own["gene"])
        for name, own in fitted.groupby("condition")
        for mode, is_called in (
            ("constrained", own["called"]),
            ("adaptive", own["mode"] == "adaptive"),
        )
    }
    for pattern in sizes.index[: _ENRICHED_OVERLAPS * (len(study.conditions) > 1)]:
        groups[f"constrained only in {pattern}"] = (
            patterns.index[patterns == pattern],
            fitted["gene"].unique(),
        )
    profiles = _Profiles(study, settings.transform == "none")
    points, curves = _divergence(study, constrained, _reference(study, settings.reference_species))
    rows = {
        "overlaps": [
            (pattern, pattern.count(SEPARATOR) + 1, size) for pattern, size in sizes.items()
        ],
        "sex_overlaps": _sex_overlaps(study, fitted, shifts),
        "enrichment": [] if gene_sets is None else _enrichment(groups, gene_sets),
        "pca": profiles.components(),
        "clusters": profiles.clusters(),
        "divergence": points,
        "divergence_fits": curves,
    }
    return {key: _frame(key, own) for key, own in rows.items()}  # type: ignore[arg-type]


def _sex_overlaps(study: Study, fitted: pd.DataFrame, shifts: pd.DataFrame) -> Iterator[Row]:
    """Fisher's one-sided test, on the genes that were tested in both sexes."""
    # `each` does not list every gene in `shifts`.
    tested, keys = fitted[fitted["p_adaptive"].notna()], ["gene", "condition"]
    index = pd.MultiIndex.from_frame(tested[keys])
    calls = [("constrained", None, fitted)]
    for name, own in shifts.groupby("regimes"):
        called = index.isin(pd.MultiIndex.from_frame(own.loc[own["called"] == "yes", keys]))
        calls.append(("adaptive", name, tested[keys].assign(called=called)))
    for male, female in product(study.conditions, repeat=2):
        if (male.sex, female.sex) == ("male", "female") and male.organ == female.organ:
            for test, name, table in calls:
                sides = [
                    table.loc[table["condition"] == own.name, ["gene", "called"]]
                    for own in (male, female)
                ]
                both = sides[0].merge(sides[1], on="gene")
                n, in_male, in_female = len(both), both["called_x"].sum(), both["called_y"].sum()
                shared = (both["called_x"] & both["called_y"]).sum()
                p_value = (
                    at_least(np.array([shared]), n, np.array([in_male]), in_female)[0]
                    if n
                    else np.nan
                )
                expected = in_male * in_female / max(n, 1)
                yield (
                    male.organ or None,
                    test,
                    name,
                    n,
                    in_male,
                    in_female,
                    shared,
                    expected,
                    p_value,
                )


def _enrichment(
    groups: dict[str, tuple[pd.Series, pd.Series]], members: pd.DataFrame
) -> Iterator[Row]:
    """Among the tested genes that are in any set. Rows with p > 0.05 are left out."""
    descriptions = members.groupby("set")["description"].first()
    for name, (chosen, tested) in groups.items():
        own = members[members["gene"].isin(tested)]
        is_chosen = own["gene"].isin(chosen)
        n, n_chosen = own["gene"].nunique(), own.loc[is_chosen, "gene"].nunique()
        counts = is_chosen.groupby(own["set"]).agg(["size", "sum"])
        counts = counts[counts["size"].between(*_SET_SIZES)]
        if n_chosen and len(counts):
            sizes, shared = counts.to_numpy().T
            p_values = at_least(shared, n, sizes, n_chosen)
            found = counts.assign(p=p_values, q=q_values(p_values)).query("p <= 0.05")
            for key, size, both, p, q in found.sort_values("p", kind="stable").itertuples():
                yield name, key, descriptions[key], size, both, size * n_chosen / n, p, q


def _ranks(values: Floats) -> Floats:
    ranks: Floats = pd.DataFrame(values.T).rank().to_numpy().T
    return ranks


def _complete(condition: Condition) -> "np.ndarray[tuple[int], np.dtype[np.bool_]]":
    """The fitted genes that no sampled species lacks."""
    return (condition.status == "ok") & (condition.counts[condition.replicates > 0] > 0).all(axis=0)  # type: ignore[no-any-return]


class _Profiles:
    """Each species' mean expression in each condition, on the genes that all have."""

    def __init__(self, study: Study, is_untransformed: bool) -> None:
        conditions, names = study.conditions, study.phylogeny.species
        common = reduce(set.intersection, (set(own.genes[_complete(own)]) for own in conditions))
        places = [[gene in common for gene in own.genes] for own in conditions]
        self.samples = [
            (own, names[n]) for own in conditions for n in np.flatnonzero(own.replicates)
        ]
        self.levels = np.vstack(
            [c.levels[c.replicates > 0][:, own] for c, own in zip(conditions, places, strict=True)]
        )
        are_logs = self.levels.min(initial=0) < 0 or self.levels.max(initial=0) < _HIGHEST_LOG
        self.logs = self.levels if are_logs and is_untransformed else np.log2(self.levels + 1)
        self.is_enough = len(common) >= _FEWEST_GENES and bool(np.ptp(self.levels, axis=1).all())

    def components(self) -> Iterator[Row]:
        if self.is_enough:
            centred = self.logs - self.logs.mean(axis=0)
            variances, axes = np.linalg.eigh(centred @ centred.T)
            scores = axes[:, :-3:-1] * np.sqrt(np.maximum(variances[:-3:-1], 0))
            scores *= np.sign(scores[np.abs(scores).argmax(axis=0), [0, 1]])
            for (own, species), score in zip(self.samples, scores, strict=True):
                yield (
                    own.name,
                    species,
                    own.sex,
                    own.organ or None,
                    *score,
                    *variances[:-3:-1] / variances.sum(),
                )

    def clusters(self) -> Iterator[Row]:
        """Average linkage, as a tree whose root is last."""
        for name in ("spearman", "log_euclidean") if self.is_enough else ():
            distances = (
                pdist(_ranks(self.levels), "correlation")
                if name == "spearman"
                else pdist(self.logs)
            )
            merges, n = linkage(np.maximum(distances, 0), "average"), len(self.samples)
            parents = {
                int(child): n + step + 1
                for step, pair in enumerate(merges[:, :2])
                for child in pair
            }
            for node, (own, species) in enumerate(self.samples):
                yield name, node + 1, parents[node], 0.0, own.name, species
            for node, height in enumerate(merges[:, 2], n):
                yield name, node + 1, parents.get(node), height, None, None


def _reference(study: Study, name: str | None) -> int:
    phylogeny = study.phylogeny
    if name:
        return int(
            phylogeny.below[one_node_named(phylogeny.tree, name, "reference_species")].argmax()
        )
    uses = np.sum([own.replicates > 0 for own in study.conditions], axis=0).tolist()
    # From an outgroup all others are equally far, which draws no curve.
    nearest = np.sort(phylogeny.distances, axis=1)[:, 1:3].sum(axis=1).round(9).tolist()
    return min(range(len(uses)), key=lambda n: (-uses[n], nearest[n], phylogeny.species[n]))


def _divergence(
    study: Study, constrained: pd.DataFrame, reference: int
) -> tuple[list[Row], list[Row]]:
    """Michaelis-Menten curves of Spearman's divergence from the reference species."""
    points: list[Row] = []
    curves: list[Row] = []
    for condition in study.conditions:
        others = np.flatnonzero(
            (condition.replicates > 0) & (study.phylogeny.distances[reference] > 0)
        )
        called = set(constrained.loc[constrained["condition"] == condition.name, "gene"])
        is_called = np.array([gene in called for gene in condition.genes])
        for group, members in (("constrained", is_called), ("other", ~is_called)):
            levels = condition.levels[[reference, *others]][:, members & _complete(condition)]
            if (
                levels.shape[1] < _FEWEST_GENES
                or len(others) < 3
                or not np.ptp(levels, axis=1).all()
            ):
                continue
            rho, x = (
                1 - pdist(_ranks(levels), "correlation")[: len(others)],
                study.phylogeny.distances[reference, others],
            )
            names = [study.phylogeny.species[other] for other in others]
            points += [
                (condition.name, group, study.phylogeny.species[reference], *own)
                for own in zip(names, x, 1 - rho**2, strict=True)
            ]
            fits = fit_curves(x, np.array([1 - rho**2, 1 - rho]), lambda z: z / (1 + z))
            for measure, rate, plateau, _, r_squared in zip(
                ("1-rho^2", "1-rho"), *fits, strict=True
            ):
                v_max, k = (plateau, 1 / rate) if rate else (np.nan, np.nan)
                curves.append(
                    (condition.name, group, measure, levels.shape[1], v_max, k, r_squared)
                )
    return points, curves
