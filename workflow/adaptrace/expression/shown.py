"""The table from which genes are drawn beside the tree."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from adaptrace.expression.regimes import Painting
from adaptrace.expression.study import Study

_PANELS, _MOST_PANELS = 6, 24


def shown_genes(
    study: Study, ranked: pd.DataFrame, wanted: list[str], paintings: Mapping[str, Painting]
) -> pd.DataFrame:
    """A row for each node and value. `ranked` has gene, condition, note and perhaps regimes."""
    if wanted:
        chosen = (
            ranked[ranked["gene"].isin(wanted)]
            .sort_values(["gene", "condition"])
            .head(_MOST_PANELS)
        )
    else:
        chosen = ranked.drop_duplicates("gene").head(_PANELS)
    phylogeny, conditions = study.phylogeny, {own.name: own for own in study.conditions}
    frames = []
    for panel, row in enumerate(chosen.to_dict("records"), 1):
        condition, painting = conditions[row["condition"]], paintings.get(row.get("regimes"))
        nodes = pd.DataFrame(
            {
                "panel": panel,
                **{key: row[key] for key in ("gene", "condition", "note")},
                "node": np.arange(len(phylogeny.parents)) + 1,
                "parent_node": phylogeny.parents + 1,
                "depth": phylogeny.depths,
                "species": phylogeny.tree.names,
                "regime": painting.model.regimes if painting else 0,
            }
        )
        values = condition.values[:, np.searchsorted(condition.genes, row["gene"])]
        samples = pd.DataFrame({"node": phylogeny.tips[condition.species] + 1, "value": values})
        frames.append(nodes.merge(samples, how="left", on="node"))
    return pd.concat(frames) if frames else pd.DataFrame(columns=["panel"])
