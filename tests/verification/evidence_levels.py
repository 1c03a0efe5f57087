"""How often `evidence` finds a link between protein change and expression shift.

`python -m tests.verification.evidence_levels tables [REPLICATES]` draws the two methods' p-values,
and `... clades [REPLICATES]` runs them on the demo's clade with no link planted.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import adaptrace
from adaptrace.demo.alignments import write_alignments
from adaptrace.demo.expression import expression_matrix
from adaptrace.demo.selection import planted_genes
from adaptrace.demo.settings import Settings
from adaptrace.evidence.links import link_row, link_table
from tests.unit.evidence_data import draw_genes, verdicts

SCENARIOS = {
    "length and level": {},
    "no confounding": {"confounding": 0.0},
    "and a third, held equal": {"has_third": True},
    "level measured with error": {"error": 0.3},
    "a link in a fifth": {"link": 0.2},
}
ORGANS = [f"organ{number}" for number in range(100)]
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


def tables(replicates=400):
    for number, (name, scenario) in enumerate(SCENARIOS.items()):
        for n in (2000,) if scenario else (100, 2000, 20_000):
            rng, count = np.random.default_rng([n, number]), replicates // (1 if n < 20_000 else 2)
            links = pd.concat(one_link(n, rng, **scenario) for _ in range(count))
            print(f"{name}, {count} sets of {n}:", rates(links).round(3).to_dict(), flush=True)


def unlinked_organs(seed):
    """One clade's proteins against organs whose shifts follow only length and level."""
    settings, rng = Settings(), np.random.default_rng(seed)
    genes = planted_genes(settings, seed)[: settings.alignments]
    shifts = {organ: rng.random(len(genes)) < genes["shift_chance"] for organ in ORGANS}
    matrix = expression_matrix(genes.join(pd.DataFrame(shifts)), ORGANS, rng)
    samples = pd.DataFrame({"sample": matrix.columns[1:]})
    samples[["tissue", "species"]] = samples["sample"].str.extract(r"(\w+)_(species_.)")
    with tempfile.TemporaryDirectory() as folder:
        paths = {key: Path(folder, key) for key in ("tree", "selected_genes")}
        paths |= {key: Path(folder, f"{key}.zip") for key in ("alignments", "loci")}
        write_alignments(settings, seed, paths)
        tree = paths["tree"]
        scan = adaptrace.branch_site(alignments=paths["alignments"], tree=tree, diagnose=False)
        quick = {"null_draws": 5000, "checks": False, "comparisons": False, "max_species_error": 0}
        modes = adaptrace.expression_modes(
            matrix=matrix, samples=samples, tree=tree, transform="log2", **quick
        )
    links = adaptrace.evidence(analyses=[scan, modes]).links
    # Each organ stands for a study of its own.
    return pd.concat(link_table([row], 0.05) for row in links.to_dict("records"))


def clades(replicates=4):
    found = []
    for seed in range(1, replicates + 1):
        found.append(unlinked_organs(seed))
        links = pd.concat(found)
        print(f"{seed} clades, {len(links)} organs:", rates(links).round(3).to_dict(), flush=True)


if __name__ == "__main__":
    {"tables": tables, "clades": clades}[sys.argv[1]](*map(int, sys.argv[2:]))
