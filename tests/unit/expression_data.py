"""Simulated expression, and the likelihood written plainly with dense matrices."""

import numpy as np
import pandas as pd

from tests.unit.codon_data import tree_of

# Not ultrametric, with one very close pair.
TREE = (
    "((ant:0.2,(bee:0.25,cod:0.15):0.1)#1:0.2,"
    "(doe:0.4,((eel:0.004,fox:0.006):0.3,(gnu:0.3,(hen:0.06,ibis:0.05):0.2):0.1):0.1):0.1);"
)
FITS_ONLY = {"transform": "none", "rule": "published", "checks": False, "comparisons": False}


def paths(tree):
    """For each tip, its branches from the root: (node, start time, end time)."""
    found = []
    for node in tree.tips.values():
        line = []
        while node != tree.root:
            line.insert(0, node)
            node = tree.parents[node]
        ends = np.cumsum([tree.lengths[own] for own in line])
        found.append(list(zip(line, [0, *ends[:-1]], ends, strict=True)))
    return found


def covariance(tree, alpha, random_root=False):
    lines = paths(tree)
    shared = np.array(
        [[sum(end - start for _, start, end in set(a) & set(b)) for a in lines] for b in lines]
    )
    apart = np.add.outer(np.diag(shared), np.diag(shared)) - 2 * shared
    if alpha == 0:
        return shared
    return (
        np.exp(-alpha * apart)
        * (1 if random_root else -np.expm1(-2 * alpha * shared))
        / (2 * alpha)
    )


def weights(tree, alpha, regimes):
    """`regimes` has a number for each node."""
    found = np.zeros((len(tree.tips), max(regimes) + 1))
    for tip, line in enumerate(paths(tree)):
        depth = line[-1][2]
        found[tip, regimes[-1]] += np.exp(-alpha * depth)
        for node, start, end in line:
            found[tip, regimes[node]] += np.exp(-alpha * (depth - end)) - np.exp(
                -alpha * (depth - start)
            )
    return found


def dense_fit(tree, species, values, alpha, gamma, regimes=None, tau=0.0, random_root=False):
    """lnL, sigma^2 and the optima, for each value's species as a place among the tips."""
    between = covariance(tree, alpha, random_root) + tau * np.eye(len(tree.tips))
    whole = between[np.ix_(species, species)] + gamma * np.eye(len(values))
    design = weights(tree, alpha, [0] * len(tree.parents) if regimes is None else regimes)[species]
    root = np.linalg.cholesky(whole)
    design, values = np.linalg.solve(root, design), np.linalg.solve(root, values)
    optima = np.linalg.lstsq(design, values, rcond=1e-9)[0]
    sigma2 = np.mean((values - design @ optima) ** 2)
    lnl = -len(values) / 2 * (np.log(2 * np.pi * sigma2) + 1) - np.log(np.diag(root)).sum()
    return lnl, sigma2, optima


def table_of(newick, seed, alphas, within=0.02, replicates=3, error=0.0, shifts=None):
    """A wide table with a gene for each alpha. Species have variance about 1.

    `shifts` has, for some species, what is added to each gene.
    """
    tree, rng, alphas = tree_of(newick), np.random.default_rng(seed), np.array(alphas, float)
    means = np.empty((len(alphas), len(tree.tips)))
    for alpha in np.unique(alphas):
        own = covariance(tree, alpha)
        means[alphas == alpha] = rng.multivariate_normal(
            np.zeros(len(own)), own / np.diag(own).mean(), (alphas == alpha).sum()
        )
    means += rng.normal(0, np.sqrt(error), means.shape) + rng.normal(20, 2, (len(alphas), 1))
    columns = {
        f"{tip}_R{number + 1}": rng.normal(own + (shifts or {}).get(tip, 0), np.sqrt(within))
        for tip, own in zip(tree.tips, means.T, strict=True)
        for number in range(replicates)
    }
    return pd.DataFrame(columns, pd.Index([f"g{n:05d}" for n in range(len(alphas))], name="gene"))


def written(folder, text, name="species.nwk"):
    (folder / name).write_text(text)
    return folder / name
