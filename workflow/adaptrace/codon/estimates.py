"""A fit in the terms that codeml's users know: proportions, and substitutions per codon."""

from dataclasses import replace
from math import nan

import numpy as np

from adaptrace.codon import models
from adaptrace.codon.fit import LONGEST, Fit
from adaptrace.codon.models import Model
from adaptrace.codon.rows import FitRow
from adaptrace.codon.search import Search
from adaptrace.formats.newick import format_tree
from adaptrace.genetics.trees import Branches


def fit_row(
    gene: str, name: str | None, model: Model, search: Search, foreground: Branches
) -> FitRow:
    fit, corners = search.fit(model, foreground), model.corners
    u, v = fit.shares
    has_u, has_v = corners[0] != corners[1], corners[:2] != corners[2:]
    values = {own.name: fit.values[own.name] for own in (models.KAPPA, *model.parameters)}
    on_bound = [
        own.name
        for own in (models.KAPPA, *model.parameters)
        if values[own.name] in (own.low, own.high)
    ]
    shares = {"p2": v} if has_v else {}
    rest = 1 - shares.get("p2", 0.0)
    shares |= {"p0": u * rest, "p1": (1 - u) * rest} if has_u else {"p0": rest} if has_v else {}
    on_bound += [share for share in sorted(shares) if shares[share] == 0]
    unidentified = _unidentified(model, fit, values, has_u, has_v)
    marks = foreground if model.has_foreground else frozenset()
    rates = [
        search.process.rate(values["kappa"], mean) for mean in model.mean_omegas(fit.values, u, v)
    ]
    lengths = [
        length * rates[branch in marks] for branch, length in enumerate(fit.lengths.tolist())
    ]
    if (
        np.max(fit.lengths) * search.process.rate(values["kappa"], search.guess.omega)
        > LONGEST - 0.01
    ):
        on_bound.append("length")
    tree = replace(
        search.tree,
        lengths=(*(round(length, 7) for length in lengths), nan),
        marks=tuple("1" if node in marks else "" for node in range(len(lengths) + 1)),
    )
    if model.name in ("A_null", "M8a", "two_ratio_null"):
        values["omega2"] = 1.0
    return FitRow(
        gene,
        name,
        model.name,
        "ok" if fit.converged else "not_converged",
        fit.lnl,
        len(lengths) + 1 + len(model.parameters) + has_u + has_v,
        p2a=u * v if has_u and model.has_foreground else nan,
        on_bound=",".join(own for own in on_bound if own not in unidentified) or "none",
        unidentified=",".join(unidentified) or "none",
        tree_length=sum(lengths),
        tree=format_tree(tree),
        **values,
        **shares,
    )


def _unidentified(
    model: Model, fit: Fit, values: dict[str, float], has_u: bool, has_v: bool
) -> list[str]:
    """The parameters of a class that has no sites, and the shares of two classes that are alike."""
    u, v = fit.shares
    only_selected = has_v and v == 1 and not model.has_foreground
    is_neutral = values.get("omega2", 1.0) == 1
    unknown = {
        "omega0": has_u and (u == 0 or only_selected),
        "omega2": has_v and v == 0,
        "beta_p": only_selected,
        "beta_q": only_selected,
    }
    names = [name for name in values if unknown.get(name)]
    if has_u and values["omega0"] == 1 and u > 0:
        names += ["p0", "p1"]
    if (
        has_u
        and has_v
        and is_neutral
        and (u == 0 or names[-1:] == ["p1"] or not model.has_foreground)
    ):
        names.append("p2")
    return names
