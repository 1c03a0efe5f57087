"""Run the original gammaMap on one locus, with theta, T and the root's codons free."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from Bio import SeqIO

from adaptrace.gamma.settings import CLASSES
from tests.benchmarks import measure

# The mix of moves of the program's own example, with steps widened to suit this posterior.
ROOT_WEIGHT, THETA_STEP, T_STEP = 250, 0.5, 0.5


def _configuration(files, known, theta_prior, iterations, seed):
    top = ElementTree.Element("gcat", xmlns="http://www.danielwilson.me.uk/gcat")
    names = "libraries data parameters transformations distributions mcmc"
    parts = {name: ElementTree.SubElement(top, name) for name in names.split()}
    parts["mcmc"].attrib = {"niter": str(iterations), "seed": str(-seed), "screen_update": "10"}

    def add(part, tag, values=(), **attributes):
        attributes = {
            key.replace("half_", "half-"): str(value) for key, value in attributes.items()
        }
        element = ElementTree.SubElement(parts[part], tag, attributes)
        element.text = " ".join(map(str, values))
        return element

    def vector(name, values):
        add("parameters", "continuous_vector", values, id=name, length=len(values))

    add("libraries", "library", file="libgammaMap.so")
    first = str(next(SeqIO.parse(files["sim"], "fasta")).seq)
    root = [first[place : place + 3] for place in range(0, len(first), 3)]
    add("parameters", "codon_sequence", root, id="root", distribution="roots")
    vector("pi", [1 / 61] * 61)
    vector("viable", CLASSES[1:])
    vector("inviable", CLASSES[:1])
    add("distributions", "codon61_sequence_stationary_distribution", id="roots", pi="pi")
    add("distributions", "normal_distribution", id="thetas", mean=theta_prior[0], sd=theta_prior[1])
    add("distributions", "improper_uniform_distribution", id="lengths")
    add("mcmc", "codon61_sequence_gibbs_sampler", parameter="root", weight=ROOT_WEIGHT)
    for name, row in known.iterrows():
        add("data", "codon_count", id=name, distribution=f"{name}_model", file=files[name])
        for key, prior, step in (("theta", "thetas", THETA_STEP), ("T", "lengths", T_STEP)):
            own = f"log_{key}_{name}"
            add(
                "parameters",
                "continuous_scalar",
                id=own,
                distribution=prior,
                value=np.log(row[key]),
            )
            add("transformations", "exp_transform", id=f"{key}_{name}", exponent=own)
            add("mcmc", "uniform_proposal", parameter=own, half_width=step)
        for key in ("kappa", "p"):
            add("parameters", "continuous_scalar", id=f"{key}_{name}", value=row[key])
        shares = [row[f"lambda_{gamma}"] for gamma in CLASSES]
        vector(f"gamma1_wt_{name}", shares[1:])
        vector(f"gamma2_wt_{name}", shares[:1])
        own = {
            key: f"{key}_{name}" for key in ("theta", "kappa", "T", "p", "gamma1_wt", "gamma2_wt")
        }
        shared = {"anc": "root", "gamma1": "viable", "gamma2": "inviable", "pi": "pi"}
        add("distributions", "gammaMapHMMHybrid", id=f"{name}_model", **own, **shared)
    parts["log"] = add("mcmc", "log", burnin=0, thinning=20, file="draws.txt")
    for name in known.index:
        for key in ("theta", "T"):
            add("log", "parameter", idref=f"log_{key}_{name}")
    return ElementTree.tostring(top, "unicode")


def run_gcat(program, files, known, theta_prior, folder, iterations, seed):
    """Its cost, and its draws after the first tenth. Its libraries lie beside it."""
    Path(folder, "locus.xml").write_text(
        _configuration(files, known, theta_prior, iterations, seed)
    )
    home = Path(program).resolve().parent
    cost, _ = measure.command(["env", f"LD_LIBRARY_PATH={home}", program, "locus.xml"], folder)
    draws = pd.read_csv(folder / "draws.txt", sep="\t").filter(like="log_")
    return cost, draws.iloc[len(draws) // 10 :]
