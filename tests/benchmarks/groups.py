"""Resampling, and whole `mk_groups` analyses. Alone: `python -m tests.benchmarks.groups`."""

import tempfile
from argparse import Namespace
from pathlib import Path

import numpy as np

from tests.benchmarks import measure
from tests.benchmarks.measure import ADAPTRACE, show
from tests.verification.gene_simulation import SPECIES, simulate_genes

GENES = 20_000
CONTRASTS = {
    "halves": {"feature": "causal"},
    "halves within deciles": {"feature": "causal", "within": "null"},
    "matched halves": {"feature": "causal", "match": ["null"]},
}


def first_p_value(result):
    return f"p = {result.contrasts['p_value'].iloc[0]:.2g}"


def groups(options, folder):
    print(f"mk_groups, {GENES:,} genes, 10,000 permutations and 10,000 bootstrap samples")
    counts = folder / "genes.tsv"
    genes = simulate_genes(np.random.default_rng(options.seed), GENES, *SPECIES["fly-like"][1:])
    genes.to_csv(counts, sep="\t", index=False)
    for label, contrast in CONTRASTS.items():
        arguments = {"counts": counts, "contrasts": {"one": contrast}, "resamples": 10_000}
        show(f"function, {label}", *measure.function("mk_groups", arguments, first_p_value))
    words = [*ADAPTRACE, "mk-groups", "--counts", counts, "--contrasts", "one=causal", "--cores", 1]
    show("whole command, halves", measure.command(words, folder)[0])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        groups(Namespace(seed=1), Path(scratch))
