"""Which of a study's genes are selected, in their proteins and in their expression.

Long and highly expressed genes are likelier to have both, so the two go together in every organ.
Only in the liver does one raise the chance of the other.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from adaptrace.demo.clade import study_genes
from adaptrace.demo.settings import Settings

SHIFTING_ORGANS = ("liver", "testis")
_POSITIVE, _RELAXED, _NEUTRAL = 0.2, 0.15, 0.2


def planted_genes(settings: Settings, seed: int) -> pd.DataFrame:
    """The study's genes, with `selection` on codons, `is_neutral`, and the organs that shift."""
    genes, rng = study_genes(settings, seed), np.random.default_rng([seed, 0, 0, 2])
    logs = np.log(genes[["codons", "expression"]])
    proneness = ((logs - logs.mean()) / logs.std()).to_numpy() @ [0.7, 0.5]
    n = min(settings.alignments, len(genes))
    order = np.argsort(-proneness[:n] - rng.gumbel(size=n))
    positive, others = np.split(order, [int(np.ceil(_POSITIVE * n))])
    genes["selection"] = "none"
    genes.loc[positive, "selection"] = "positive"
    genes.loc[rng.permutation(others)[: round(_RELAXED * n)], "selection"] = "relaxed"
    genes["shift_chance"] = expit(proneness - 2.4)
    for organ in SHIFTING_ORGANS:
        genes[organ] = rng.random(len(genes)) < genes["shift_chance"]
    genes.loc[rng.permutation(positive)[: round(settings.link * len(positive))], "liver"] = True
    is_still = ~genes[list(SHIFTING_ORGANS)].any(axis=1)
    return genes.assign(is_neutral=is_still & (rng.random(len(genes)) < _NEUTRAL))
