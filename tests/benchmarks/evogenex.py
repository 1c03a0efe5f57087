"""Time and log-likelihoods of the R package EvoGeneX on a sample of genes."""

from pathlib import Path

import pandas as pd

from tests.benchmarks import measure

_SCRIPT = r"""
library(EvoGeneX)
library(dplyr)  # EvoGeneX calls it without importing it
paths <- commandArgs(trailingOnly = TRUE)
bm <- Brown()
ou1 <- EvoGeneX()
multi <- EvoGeneX()
for (model in list(bm, ou1, multi)) model$setTree(paths[1])
ou1$setRegimes(paths[2])
multi$setRegimes(paths[3])

values <- as.matrix(read.delim("genes.tsv", row.names = 1, check.names = FALSE))
samples <- data.frame(
  species = sub(".*_([^_]+)_[^_]+$", "\\1", colnames(values)),
  replicate = sub(".*_", "", colnames(values))
)
genes <- apply(values, 1, function(row) cbind(samples, exprval = unname(row)), simplify = FALSE)
fit <- function(gene) c(
  lnL_bm = bm$fit(gene, format = "tall", gamma = 0.01)$loglik,
  lnL_ou1 = ou1$fit(gene, format = "tall", alpha = 0.1, gamma = 0.01)$loglik,
  lnL_multi = multi$fit(gene, format = "tall", alpha = 0.1, gamma = 0.01)$loglik
)
for (i in 1:2) fit(genes[[1]])  # R loads and compiles code during the first calls
spent <- system.time(fits <- sapply(genes, fit))
write.csv(t(fits), "fits.csv")
cat(spent[["user.self"]], file = "seconds.txt")
"""


def run_evogenex(rscript, table, tree, regimes, folder, n_genes, seed):
    """User CPU seconds per gene for the BM, one-optimum and two-regime fits, and their lnL.

    `table` has two id columns, then `<sex>_<tissue>_<species>_<replicate>`. The one-optimum
    model reads regime_global.csv beside `regimes`.
    """
    folder, tree, regimes = (Path(path).absolute() for path in (folder, tree, regimes))
    folder.mkdir(parents=True, exist_ok=True)
    values = pd.read_csv(table, sep="\t", index_col=0).iloc[:, 1:]
    drawn = values[values.nunique(axis=1) > 1].sample(n_genes, random_state=seed)
    drawn.to_csv(folder / "genes.tsv", sep="\t")
    (folder / "fit.R").write_text(_SCRIPT)
    one_regime = regimes.with_name("regime_global.csv")
    measure.command([rscript, "fit.R", tree, one_regime, regimes], folder)
    fits = pd.read_csv(folder / "fits.csv", index_col=0).rename_axis("gene")
    return float((folder / "seconds.txt").read_text()) / n_genes, fits
