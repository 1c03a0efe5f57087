"""The codons that are one change apart."""

import numpy as np

# (64, 10): each codon, then the nine codons that differ from it by one base.
NEIGHBOURS = np.array(
    [
        [codon, *(codon ^ (flip << place) for place in (4, 2, 0) for flip in (1, 2, 3))]
        for codon in range(64)
    ]
)
IS_TRANSITION = np.array([False, *[False, True, False] * 3])  # A and G, C and T differ by 2
