"""Population samples of three species, about the codons of their simulated alignment."""

import numpy as np
import pandas as pd

from adaptrace.array_types import Floats
from adaptrace.gamma.settings import CLASSES
from adaptrace.gamma.simulate import draw_samples
from adaptrace.gamma.study import Lineages, Locus
from adaptrace.genetics.codes import BASE_OF, PLACE_VALUES, Bytes

# One species of each clade at the root, so that the lineage of the first holds the marked branch.
LINEAGES = Lineages.of(["species_A", "species_E", "species_H"])
_SEQUENCES, _THETA = 12, 0.05
_GAMMA_OF_OMEGA = {0.02: -500, 0.2: -5, 1.0: 0}


def resequenced(genes: pd.DataFrame, n: int) -> set[str]:
    """A third are selected. They are the shortest, as gammaMap's cost grows with the codons."""
    is_positive = genes["selection"] == "positive"
    selected = genes[is_positive].nsmallest(-(-n // 3), "codons")
    return {*selected["gene"], *genes[~is_positive].nsmallest(n - len(selected), "codons")["gene"]}


def sampled(
    gene: str, letters: Bytes, omegas: Floats, kappa: float, rng: np.random.Generator
) -> Locus:
    """letters: (lineages, 3 codons). omegas: (codons,), those of the present day."""
    codons = BASE_OF[letters].reshape(len(letters), -1, 3).astype(np.int64) @ PLACE_VALUES
    classes = np.array([CLASSES.index(_GAMMA_OF_OMEGA[omega]) for omega in omegas.tolist()])
    counts = [draw_samples(own, classes, _SEQUENCES, _THETA, kappa, 1, rng) for own in codons]
    return Locus(gene, np.array(counts))
