"""Tell a matrix that is not normalised: one sample high in all genes makes all look shifted."""

import numpy as np

from adaptrace.errors import UserError
from adaptrace.expression.study import Condition, Study

_GENES_FOR_SHARES, _SOMEWHAT_UNEVEN, _UNEVEN = 200, 0.72, 0.85
_FOLD_OF_COUNTS, _FOLD_OF_OTHERS = 1.25, 1.6  # between the deepest sample and the shallowest
_STANDARD_ERRORS = 4.0  # by which some sample's share of higher genes must miss a half


def check_depth(study: Study, *, refuses: bool) -> None:
    """What is evident stops the run if it `refuses`. All else becomes a caution."""
    for condition in (own for own in study.conditions if len(own.fitted)):
        found, is_evident = _finding(condition)
        if found and is_evident and refuses:
            raise UserError(
                f"The samples are not on one scale: in {condition.name}, {found}.\nSet `transform: "
                "counts` to even out their depths, or `exclude` a failed one. If this is biology, "
                "set `check_depth: false`."
            )
        if found:
            study.notes.append(
                f"Caution: in {condition.name}, {found}. Unequal depth looks like adaptation; try "
                "`transform: counts`."
            )


def _finding(condition: Condition) -> tuple[str, bool]:
    """What suggests unequal depth, if anything, and whether it is evident."""
    shares, samples, n_genes = condition.shares_above, condition.samples, len(condition.fitted)
    worst = int(np.abs(shares - 0.5).argmax())
    share = max(shares[worst], 1 - shares[worst]) * (n_genes >= _GENES_FOR_SHARES)
    side = "above" if shares[worst] > 0.5 else "below"
    on_shares = f"{samples[worst]} is {side} the median species in {share:.0%} of genes"
    depths = condition.log2_depths
    span = min(np.ptp(depths), 50.0)
    is_beyond_chance = 2 * abs(shares[worst] - 0.5) * n_genes**0.5 > _STANDARD_ERRORS
    fold = 2**span if is_beyond_chance else 1.0
    on_folds = (
        f"the typical gene is {fold:.1f} times as high in {samples[depths.argmax()]} as in "
        f"{samples[depths.argmin()]}"
    )
    findings = [
        (share > _UNEVEN, on_shares, True),
        (
            condition.looks_raw and fold > _FOLD_OF_COUNTS,
            f"the values look like raw counts, and {on_folds}",
            True,
        ),
        (share > _SOMEWHAT_UNEVEN, on_shares, False),
        (fold > _FOLD_OF_OTHERS, on_folds, False),
        (condition.looks_raw, "the values look like raw counts", False),
    ]
    return next(((text, is_evident) for holds, text, is_evident in findings if holds), ("", False))
