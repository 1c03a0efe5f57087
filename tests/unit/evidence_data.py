"""Result tables with known links, as the methods would write them."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from adaptrace.formats.tables import write_table
from adaptrace.stats.fdr import q_values


def draw_genes(n, rng, confounding=1.0, link=0.0, error=0.0, has_third=False):
    """Both tests have more power in long and in highly expressed genes, and not in straight lines.

    `link` is the share of selected proteins that are made to shift, and `error` the s.d. with which
    the level is measured, in units of its own.
    """
    length, other, third = rng.standard_normal((3, n))
    level = -0.3 * length + 0.95 * other
    proneness = confounding * (length + 0.5 * level + 0.3 * level**2 - 0.3 + has_third * third)
    is_selected, is_shifted = rng.logistic(proneness - 2.5, size=(2, n)) > 0
    is_shifted |= is_selected & (rng.random(n) < link)
    z = rng.normal(np.array([is_selected, is_shifted]) * np.maximum(4.5 + 0.5 * proneness, 0))
    z += 0.2 * proneness
    return pd.DataFrame(
        {
            "gene": [f"g{number}" for number in range(n)],
            "codons": np.round(400 * np.exp(0.5 * length)),
            "level": 8 + 2 * (level + rng.normal(0, error, n)),
            "third": third,
            "p_protein": np.minimum(2 * ndtr(-z[0]), 1),
            "p_shift": ndtr(-z[1]),
        }
    )


def verdicts(p_values):
    return np.where(q_values(p_values.to_numpy()) <= 0.05, "yes", "no")


def scan_tables(genes, foreground="marked"):
    tests = genes[["gene"]].assign(
        foreground=foreground,
        status="ok",
        p_value=genes["p_protein"],
        q_value=q_values(genes["p_protein"].to_numpy()),
        significant=verdicts(genes["p_protein"]),
        omega2=1.0,
        cautions="none",
    )
    return {"genes": genes[["gene"]].assign(n_codons=genes["codons"]), "tests": tests}


def modes_tables(genes, condition="liver"):
    rows = genes[["gene"]].assign(condition=condition, p_adaptive=genes["p_shift"])
    called = verdicts(genes["p_shift"])
    return {
        "genes": rows.assign(
            status="ok",
            mode=np.where(called == "yes", "adaptive", "neutral"),
            optimum=genes["level"],
        ),
        "shifts": rows.assign(
            regimes="marks",
            called=called,
            shift=1.0,
            optimum_ancestral=genes["level"],
            optimum_marked=genes["level"] + 1,
        ),
    }


def source(name, method, tables):
    return {"name": name, "method": method, **tables}


def both_sources(genes, others=None):
    return [
        source("codons", "branch_site", scan_tables(genes)),
        source("organs", "expression_modes", modes_tables(genes if others is None else others)),
    ]


def write_folders(sources, parent):
    """As finished analyses."""
    for own in sources:
        tables = {key: table for key, table in own.items() if isinstance(table, pd.DataFrame)}
        if own["method"] == "branch_site":
            tables.setdefault("sites", pd.DataFrame(columns=["gene", "foreground"]))
        for key, table in tables.items():
            write_table(table, parent / own["name"] / f"{key}.tsv")
        (parent / own["name"] / "provenance.yaml").write_text(f"method: {own['method']}\n")
    return [parent / own["name"] for own in sources]
