"""The evolution of gene expression: EvoGeneX's modes, and Bedford and Hartl's landscape."""
