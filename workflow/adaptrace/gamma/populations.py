"""From the codon counts of `population_sites` analyses to loci."""

import logging
import zlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from adaptrace.errors import UserError, examples
from adaptrace.formats.codon_counts import OUTGROUP, POPULATION, dense_counts, read_codon_counts
from adaptrace.gamma.loci import chosen_loci, not_chosen, without_stops
from adaptrace.gamma.settings import Settings
from adaptrace.gamma.study import MAX_SAMPLE, Counts, Lineages, Locus, Study
from adaptrace.genetics.codes import STOP, amino_acids

_INBRED = 0.2  # the heterozygotes seen, over those expected
_FEWEST_EXPECTED, _FEWEST_CODONS = 20, 1000

log = logging.getLogger(__name__)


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
    counted = {own: table[table["status"] == "ok"] for own, table in groups.items()}
    called = Counter(
        name for table in counted.values() for name, own in table["place"].items() if len(own)
    )
    usable = [name for name in names if called[name] > 1]
    chosen = chosen_loci(names, usable or names, settings, seed)
    inbred = [own for own, table in counted.items() if _is_inbred(table)]
    if inbred:
        log.info("Hardly any call of %s is heterozygous: a sample counts once.", examples(inbred))
    loci = (
        _locus(name, groups, inbred, lineages, settings, seed)
        if name in chosen
        else not_chosen(name)
        for name in names
    )
    return Study.of(lineages, loci, settings.genetic_code)


def _is_inbred(table: pd.DataFrame) -> bool:
    """Inbred lines, selfers, and haploids or assemblies that were called as diploids. Counted
    twice, they would show no singletons, or a false lack of diversity."""
    seen, expected = table[["heterozygotes", "expected_heterozygotes"]].sum()
    if expected >= _FEWEST_EXPECTED:
        return bool(seen < _INBRED * expected)
    return bool(
        all(np.diff(places).all() for places in table["place"])
        and sum(np.count_nonzero(copies > 1) for copies in table["copies"]) >= _FEWEST_CODONS
    )


def _halved(counts: Counts, rng: np.random.Generator) -> Counts:
    """The odd copies of a codon's alleles pair up, and either one of a pair stays."""
    totals = counts.cumsum(axis=1, dtype=np.int64)
    up = rng.integers(2, size=(len(counts), 1)) | totals[:, -1:] % 2
    return np.asarray(np.diff((totals + up) // 2, axis=1, prepend=0), np.uint16)


def _locus(
    name: str,
    groups: dict[str, pd.DataFrame],
    inbred: list[str],
    lineages: Lineages,
    settings: Settings,
    seed: int,
) -> Locus:
    rows = {own: table.loc[name] for own, table in groups.items() if name in table.index}
    for own, row in rows.items():
        if row["status"] != "ok":
            return Locus(name, None, row["status"], f"It was not counted in {own}.")
        code = int(row["genetic_code"])
        if (amino_acids(code) != amino_acids(settings.genetic_code)).any():
            reason = (
                f"It has the genetic code {code}, but `genetic_code` is {settings.genetic_code}."
            )
            return Locus(name, None, "other_genetic_code", reason)
        if row["copies"].max(initial=0) > MAX_SAMPLE:
            raise UserError(
                f"'{own}' has over {MAX_SAMPLE:,} chromosomes, which is the limit.\n"
                "Choose fewer with `samples`."
            )
    if len({row["reference"] for row in rows.values()}) > 1:
        return Locus(name, None, "other_reference", "The populations' reference codons differ.")
    found = {own: dense_counts(row) for own, row in rows.items()}
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    found |= {own: _halved(found[own], rng) for own in inbred if own in found}
    empty = np.zeros_like(next(iter(found.values())))
    counts = np.array([found.get(own, empty) for own in groups])
    last = counts[:, -1:]
    if 2 * last[..., amino_acids(settings.genetic_code) == STOP].sum() >= last.sum():
        counts = counts[:, :-1]
    return without_stops(name, counts, lineages, settings)
