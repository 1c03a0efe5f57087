"""A fit in the terms that codeml's users know: proportions, and substitutions per codon."""

from dataclasses import replace
from math import nan

from adaptrace.codon import models
from adaptrace.codon.fit import LONGEST, SHORTEST, Fit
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
    marks = foreground if model.has_foreground else frozenset()
    rates = [
        search.process.rate(values["kappa"], mean) for mean in model.mean_omegas(fit.values, u, v)
    ]
    lengths = [
        length * rates[branch in marks] for branch, length in enumerate(fit.lengths.tolist())
    ]
    searched = fit.lengths * search.process.rate(values["kappa"], search.guess.omega)
    if max(*lengths, *searched) > LONGEST - 0.01:
        on_bound.append("length")
    is_empty = model.has_foreground and searched[list(marks)].max() < 2 * SHORTEST
    unidentified = _unidentified(model, fit, values, has_u, has_v, is_empty)
    tree = replace(
        search.tree,
        lengths=(*(round(length, 7) for length in lengths), nan),
        marks=tuple("1" if node in marks else "" for node in range(len(lengths) + 1)),
    )
    if model.has_foreground or has_v:
        values.setdefault("omega2", 1.0)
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
        protein_rate=sum(lengths)
        - float(fit.lengths.sum()) * search.process.rate(values["kappa"], 0),
        tree=format_tree(tree),
        **values,
        **shares,
    )


def _unidentified(
    model: Model, fit: Fit, values: dict[str, float], has_u: bool, has_v: bool, is_empty: bool
) -> list[str]:
    """The parameters of a class with no sites or no branch, and the shares of like classes."""
    u, v = fit.shares
    only_selected = has_v and v == 1 and not model.has_foreground
    are_alike = has_u and values["omega0"] == 1 and u > 0
    is_neutral = values.get("omega2", 1.0) == 1 and v > 0
    unknown = {
        "omega0": has_u and (u == 0 or only_selected),
        "omega2": "omega2" in values and (is_empty or (has_v and v == 0)),
        "beta_p": only_selected and "beta_p" in values,
        "beta_q": only_selected and "beta_q" in values,
        "p0": are_alike,
        "p1": are_alike,
        "p2": has_u
        and has_v
        and (is_empty or (is_neutral and (u == 0 or are_alike or not model.has_foreground))),
    }
    return [name for name, is_unknown in unknown.items() if is_unknown]
