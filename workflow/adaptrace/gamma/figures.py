"""Every figure of an analysis, from its result tables."""

from collections.abc import Iterator, Mapping

import pandas as pd
from matplotlib.figure import Figure

from adaptrace.errors import examples
from adaptrace.gamma import gene_plots, plots
from adaptrace.gamma.convergence import unconverged
from adaptrace.gamma.settings import CLASSES

_OF_SITES = "codon p_positive p_viable mean_gamma p_positive_anywhere sequences dn ds pn ps"
SITE_NUMBERS = [*_OF_SITES.split(), *(f"p_gamma_{gamma}" for gamma in CLASSES)]


def figures(tables: Mapping[str, pd.DataFrame]) -> Iterator[tuple[str, Figure]]:
    parameters, genes, sites = tables["parameters"], tables["genes"], tables["sites"]
    drawn = {
        "dfe": plots.dfe(tables["dfe"]),
        "causes": plots.causes(parameters),
        "genes": gene_plots.genes(genes, sites, tables["correlations"]),
        "codons": gene_plots.along_genes(genes, sites),
        "autocorrelation": plots.autocorrelation(tables["autocorrelation"]),
        "lineages": plots.between_lineages(tables["lineage_correlations"]),
        "traces": plots.traces(tables["traces"], parameters),
    }
    failed = unconverged(parameters, genes)
    for name, figure in drawn.items():
        if failed:
            plots.warn(figure, f"Not converged: {examples(failed, 6)}")
        yield name, figure
