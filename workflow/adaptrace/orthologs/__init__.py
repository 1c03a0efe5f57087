"""From orthogroups, sequences and counts to codon alignments and an expression matrix."""
