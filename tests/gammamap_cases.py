"""The real data of gammaMap's tests and benchmarks."""

import numpy as np
import pandas as pd

from tests.locations import SHARED

DATA, REFERENCE = SHARED / "data" / "gammamap", SHARED / "reference" / "gammamap"
THETA_PRIOR = (-2.43302, 0.398639)
MOSQUITOES = {
    "anopheles_3sp": {"gambiae": "_gamb_", "funestus": "_afun_", "minimus": "_amin_"},
    "anopheles_2sp": {"gambiae": "_gamb_", "funestus": "_afun_"},
}


def reference(name, **options):
    return pd.read_csv(REFERENCE / f"{name}.tsv", sep="\t", **options)


def fly_files(locus):
    return {
        name: next(DATA.glob(f"drosophila_x/*_{locus}.{name}.fa")) for name in ("mel", "sim", "yak")
    }


def one_locus(locus="CG32568"):
    """The arguments for a locus with only theta and T free."""
    known, files = reference("parameters", index_col=0), fly_files(locus)
    return {
        "alignments": list(files.values()),
        "lineages": list(files),
        "fixed": {
            name: {"kappa": row["kappa"], "p": row["p"], "dfe": row.filter(like="lambda").tolist()}
            for name, row in known.iterrows()
        },
        "priors": {
            "mu_theta": (THETA_PRIOR[0], 0),
            "log_variance_theta": (2 * float(np.log(THETA_PRIOR[1])), 0),
        },
    }
