"""Error rates of the tests on what `orthologs` prepares.

`python -m tests.verification.ortholog_levels --help`
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binomtest

import adaptrace
from adaptrace.demo.fish import IS_COLD, expression_levels, read_counts
from adaptrace.demo.fish_genes import SPECIES, TREE, evolve_family
from adaptrace.formats.alignments import parse_alignment
from adaptrace.formats.gene_files import gene_files
from adaptrace.formats.newick import format_tree, read_tree
from adaptrace.genetics.taxa import TipMatcher
from tests.locations import PRIMATES


def write_sequences(folder, groups):
    """The inputs of `orthologs`, from each group's CDS by species."""
    records, rows = defaultdict(list), []
    for group, sequences in groups.items():
        for species, bases in sequences.items():
            records[species].append(f">{group}\n{bases}\n")
            rows.append((group, species, group))
    (folder / "cds").mkdir()
    for species, own in records.items():
        (folder / "cds" / f"{species}.fa").write_text("".join(own))
    table = pd.DataFrame(rows, columns=["orthogroup", "species", "gene"])
    return {"orthogroups": table, "cds": folder / "cds"}


def fish_tree(folder):
    (folder / "fish.nwk").write_text(format_tree(TREE))
    return folder / "fish.nwk"


def families(selections, seed, **options):
    return {
        f"g{number:05}": evolve_family(own, np.random.default_rng([seed, number]), **options)
        for number, own in enumerate(selections)
    }


def annotated(found):
    return {
        name: {
            tip: own.tobytes().decode() for tip, own in zip(SPECIES, family.annotated, strict=True)
        }
        for name, family in found.items()
    }


def masked_shares(found, prepared):
    """Of the foreign codons, and of the true ones. A gene that is left out counts as masked."""
    flags = {
        (n, tip): np.zeros_like(own)
        for n in found
        for tip, own in zip(SPECIES, found[n].is_foreign, strict=True)
    }
    for row in prepared.masked.itertuples():
        flags[row.orthogroup, row.species][row.first_codon - 1 : row.last_codon] = True
    for row in prepared.genes[prepared.genes["status"] != "ok"].itertuples():
        flags[row.orthogroup, row.species][:] = True
    is_foreign = np.concatenate([own for family in found.values() for own in family.is_foreign])
    is_masked = np.concatenate(list(flags.values()))
    return is_masked[is_foreign].mean(), is_masked[~is_foreign].mean()


def scan(alignments, tree):
    options = {"diagnose": False, "sites": "candidates", "merged_foreground": "test"}
    return adaptrace.branch_site(alignments=alignments, tree=tree, **options).tests.set_index(
        "gene"
    )


def true_alignments(folder, found):
    (folder / "true").mkdir()
    for name, family in found.items():
        rows = zip(SPECIES, family.true_alignment, strict=True)
        text = "".join(f">{tip}\n{row.tobytes().decode()}\n" for tip, row in rows)
        (folder / "true" / f"{name}.fa").write_text(text)
    return folder / "true"


def rate(p_values):
    p_values = p_values.dropna()
    hits, n = int((p_values < 0.05).sum()), len(p_values)
    low, high = binomtest(hits, n).proportion_ci()
    strong = f"{(p_values < 0.001).sum()} with p < 0.001"
    return f"{hits} of {n} with p < 0.05: {hits / n:.1%} ({low:.1%} to {high:.1%}); {strong}"


def masking(folder, options):
    """Without positive selection: half of the genes are relaxed on the foreground."""
    found = families(np.resize(["none", "relaxed"], options.genes), options.seed)
    tree = fish_tree(folder)
    prepared = adaptrace.orthologs(**write_sequences(folder, annotated(found)))
    print(
        "masked: {:.1%} of foreign codons, {:.1%} of true ones".format(
            *masked_shares(found, prepared)
        )
    )
    p_values = scan(prepared, tree)["p_value"]
    print("default:", rate(p_values), flush=True)
    print("  the relaxed half:", rate(p_values[1::2]), flush=True)
    few = dict(list(found.items())[: options.genes // 4])
    (folder / "few").mkdir()
    unmasked = adaptrace.orthologs(**write_sequences(folder / "few", annotated(few)), mask=False)
    print("mask: false:", rate(scan(unmasked, tree)["p_value"]), flush=True)


def power(folder, options):
    found, tree = (
        families(["positive"] * (options.genes // 16), options.seed + 1),
        fish_tree(folder),
    )
    ours = scan(adaptrace.orthologs(**write_sequences(folder, annotated(found))), tree)
    true = scan(true_alignments(folder, found), tree)
    print("selected, default:", rate(ours["p_value"]))
    print("selected, true alignments:", rate(true["p_value"]))
    print(f"median ratio of the statistics: {(ours['statistic'] / true['statistic']).median():.2f}")


def realigned(folder, files):
    """The tests of the published primate alignments, and of their sequences aligned anew."""
    matcher, groups = TipMatcher(read_tree(PRIMATES["tree"]).tips), {}
    for file in gene_files(files):
        names, letters = parse_alignment(file.content)
        groups[file.gene.split("__")[0]] = {
            matcher.tip_of(name): row.tobytes().decode().replace("-", "")
            for name, row in zip(names, letters, strict=True)
        }
    prepared = adaptrace.orthologs(**write_sequences(folder, groups))
    published, ours = (scan(own, PRIMATES["tree"]) for own in (files, prepared))
    return published, ours.reindex(published.index), prepared


def primates(folder, _options):
    published, ours, prepared = realigned(folder, sorted(PRIMATES["tree"].parent.glob("*.tar.gz")))
    print(prepared.summary)
    both = pd.DataFrame({"published": published["statistic"], "ours": ours["statistic"]}).dropna()
    apart = (both["ours"] - both["published"]).abs()
    print(f"{len(both)} of {len(published)} genes tested in both")
    print(f"Pearson {both.corr().iloc[0, 1]:.3f}, Spearman {both.corr('spearman').iloc[0, 1]:.3f}")
    print(f"median difference {apart.median():.3f}; within 1: {(apart < 1).mean():.1%}")
    print(pd.crosstab(both["published"] > 3.841, both["ours"] > 3.841))
    print(both.loc[apart.nlargest(8).index])


def counts_without_shifts(folder, n_genes, seed):
    """The cold fish have twice the depth, genes 30% longer in a fifth of groups, and a few
    genes that take many more of their reads. Only those few differ in expression."""
    rng, genes = np.random.default_rng(seed), [f"g{number:05}" for number in range(n_genes)]
    levels = expression_levels(np.resize(["neutral", "constrained"], n_genes), rng)
    lengths = rng.lognormal(7, 0.5, n_genes) * rng.lognormal(0, 0.03, levels.shape)
    lengths[IS_COLD, ::5] *= 1.3
    is_abundant = np.arange(n_genes) % 100 == 1
    levels[np.ix_(IS_COLD, is_abundant)] += 6
    (folder / "counts").mkdir()
    for tip, level, length, is_cold in zip(SPECIES, levels, lengths.round(), IS_COLD, strict=True):
        counts = pd.DataFrame(read_counts(level, length, 1 + is_cold, rng), genes).add_prefix("R")
        counts.assign(length=length).to_csv(folder / "counts" / f"{tip}.csv", index_label="gene")
    groups = pd.DataFrame({"Orthogroup": genes} | dict.fromkeys(SPECIES, genes))
    matrix = adaptrace.orthologs(orthogroups=groups, counts=folder / "counts").matrix
    return matrix, ~is_abundant


def depth(folder, options):
    matrix, is_null = counts_without_shifts(folder, 20 * options.genes, options.seed)
    cases = {
        "counts": (matrix, {"transform": "counts"}),
        "counts, no lengths": (matrix.filter(regex="^(?!length)"), {"transform": "counts"}),
        "log2, check_depth: false": (matrix, {"transform": "log2", "check_depth": False}),
    }
    for name, (table, settings) in cases.items():
        p_values = adaptrace.expression_modes(
            matrix=table, tree=fish_tree(folder), checks=False, comparisons=False, **settings
        ).genes["p_adaptive"]
        print(f"{name}:", rate(p_values[is_null]))
        print("  the drifting half:", rate(p_values[::2]))
        print("  the longer fifth:", rate(p_values[::5]), flush=True)


def main():
    checks = {check.__name__: check for check in (masking, power, primates, depth)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=checks, default=list(checks))
    parser.add_argument("--genes", type=int, default=400, help="for `masking`; the rest scale")
    parser.add_argument("--seed", type=int, default=2)
    options = parser.parse_args()
    for name in options.only:
        print(f"== {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            checks[name](Path(folder), options)


if __name__ == "__main__":
    main()
