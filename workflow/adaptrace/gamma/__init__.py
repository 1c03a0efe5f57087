"""gammaMap: selection on each codon in each lineage (Wilson et al. 2011)."""
