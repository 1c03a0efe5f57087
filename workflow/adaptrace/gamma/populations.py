"""From the codon counts of `population_sites` analyses to loci."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from adaptrace.errors import UserError, examples
from adaptrace.formats.codon_counts import OUTGROUP, POPULATION, dense_counts, read_codon_counts
from adaptrace.gamma.loci import chosen_loci, not_chosen, without_stops
from adaptrace.gamma.settings import Settings
from adaptrace.gamma.study import MAX_SAMPLE, Lineages, Locus, Study
from adaptrace.genetics.codes import STOP, amino_acids


def read_populations(
    paths: Mapping[str, Path], tree: Path | None, settings: Settings, seed: int
) -> Study:
    tables = {name: read_codon_counts(path) for name, path in paths.items()}
    groups = {name: table.loc[POPULATION] for name, table in tables.items()}
    first = next(iter(paths))
    if outgroup := settings.outgroup or (OUTGROUP if len(paths) == 1 else None):
        if OUTGROUP not in tables[first].index.get_level_values("group"):
            raise UserError(
                f"The analysis behind '{first}' has no outgroup ({paths[first]}).\n"
                "Give it `outgroup_vcf`, `outgroup_samples` or `ancestor`, or add a population."
            )
        groups[outgroup] = tables[first].loc[OUTGROUP]
    for name in paths:
        if not groups[name].index.isin(groups[first].index).any():
            raise UserError(
                f"'{first}' and '{name}' have no gene in common: {examples(groups[first].index, 3)}"
                f" against {examples(groups[name].index, 3)}.\nCount both on one reference and "
                "annotation."
            )
    lineages = Lineages.read(list(groups), tree)
    names = sorted(set().union(*(table.index for table in groups.values())))
    usable = [name for name in names if groups[first]["status"].get(name) == "ok"]
    chosen = chosen_loci(names, usable, settings, seed)
    loci = (
        _locus(name, groups, lineages, settings) if name in chosen else not_chosen(name)
        for name in names
    )
    return Study.of(lineages, loci, settings.genetic_code)


def _locus(
    name: str, groups: dict[str, pd.DataFrame], lineages: Lineages, settings: Settings
) -> Locus:
    rows = {own: table.loc[name] for own, table in groups.items() if name in table.index}
    for own, row in rows.items():
        if row["status"] != "ok":
            return Locus(name, None, row["status"], f"It was not counted in {own}.")
        if (code := int(row["genetic_code"])) != settings.genetic_code:
            return Locus(name, None, "other_genetic_code", f"It has the genetic code {code}.")
        if row["copies"].max(initial=0) > MAX_SAMPLE:
            raise UserError(
                f"'{own}' has over {MAX_SAMPLE:,} chromosomes, which is the limit.\n"
                "Choose fewer with `samples`."
            )
    if len({row["reference"] for row in rows.values()}) > 1:
        return Locus(name, None, "other_reference", "The populations' reference codons differ.")
    found = {own: dense_counts(row) for own, row in rows.items()}
    empty = np.zeros_like(next(iter(found.values())))
    counts = np.array([found.get(own, empty) for own in groups])
    last = counts[:, -1:]
    if 2 * last[..., amino_acids(settings.genetic_code) == STOP].sum() >= last.sum():
        counts = counts[:, :-1]
    return without_stops(name, counts, lineages, settings)
