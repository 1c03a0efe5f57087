"""How often `evidence` finds a link between protein change and expression shift.

`python -m tests.verification.evidence_levels tables [REPLICATES]` draws the two methods' p-values,
and `... clades [REPLICATES]` runs them on the demo's clade with no link planted.
"""

import sys
import tempfile

import numpy as np
import pandas as pd

import adaptrace
from adaptrace.evidence.links import link_row, link_table
from tests.unit.evidence_data import draw_genes, verdicts

SCENARIOS = {
    "no confounding": {"confounding": 0.0},
    "length and level": {},
    "and a third, held equal": {"has_third": True},
    "level measured with error": {"error": 0.3},
    "a link in a fifth": {"link": 0.2},
}
RATES = ["p_value", "p_ranks", "linked", "p_unadjusted", "p_ranks_unadjusted"]


def one_link(n, rng, **scenario):
    genes = draw_genes(n, rng, **scenario)
    columns = {
        "called_protein": verdicts(genes["p_protein"]) == "yes",
        "called_expression": verdicts(genes["p_shift"]) == "yes",
        "score_protein": -genes["p_protein"],
        "score_expression": -genes["p_shift"],
        "control_length": genes["codons"],
        "control_expression": genes["level"],
    }
    if scenario.get("has_third"):
        columns["control_third"] = genes["third"]
    return link_table([link_row(pd.DataFrame(columns))], 0.05)


def rates(links):
    rejected = (links[RATES].drop(columns="linked") <= 0.05).assign(linked=links["linked"] == "yes")
    return rejected[RATES].mean()


def tables(replicates=1000):
    for name, scenario in SCENARIOS.items():
        for n in (100, 2000, 20_000):
            rng, count = np.random.default_rng([n, 1]), replicates // (1 if n < 20_000 else 4)
            links = pd.concat(one_link(n, rng, **scenario) for _ in range(count))
            print(f"{name}, {n} genes, {count} replicates:", rates(links).round(3).to_dict())


def clade_links(seed, **settings):
    with tempfile.TemporaryDirectory() as folder:
        sizes = {"genes": 600, "annotated": 20, "samples": 2, "spacer": 10, "resequenced": 1}
        study = adaptrace.simulate(folder, seed=seed, **sizes, **settings)
        scan = adaptrace.branch_site(
            alignments=study["alignments"], tree=study["tree"], diagnose=False, sites="candidates"
        )
        modes = adaptrace.expression_modes(
            matrix=study["matrix"],
            tree=study["tree"],
            transform="log2",
            null_draws=5000,
            checks=False,
            comparisons=False,
        )
    return adaptrace.evidence(analyses=[scan, modes]).links.assign(seed=seed)


def clades(replicates=40):
    found = []
    for seed in range(1, replicates + 1):
        found.append(clade_links(seed, link=0))
        links = pd.concat(found)
        runs = (links["linked"] == "yes").groupby(links["seed"]).any()
        shifting = rates(links[links["condition"] != "brain"]).round(3).to_dict()
        print(
            f"A link in {runs.sum()} of {len(runs)} runs. Liver and testis: {shifting}", flush=True
        )


if __name__ == "__main__":
    {"tables": tables, "clades": clades}[sys.argv[1]](*map(int, sys.argv[2:]))
