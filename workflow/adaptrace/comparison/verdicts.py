"""The rules by which an estimate agrees with a published value, in all papers alike."""

import math

from scipy.stats import fisher_exact

from adaptrace.comparison.measures import Estimate
from adaptrace.comparison.published import Published

AGREES, WITHIN_ERROR, DIFFERS, NOT_RUN = "agrees", "within_error", "differs", "not_run"
VERDICTS = (AGREES, WITHIN_ERROR, DIFFERS, NOT_RUN)
LEVEL = 0.05


def judge(published: Published, ours: Estimate, is_own_data: bool) -> tuple[str, str]:
    """The rule that applies, and its verdict."""
    if isinstance(ours.value, str):
        return "name", AGREES if published.value.casefold() == ours.value.casefold() else DIFFERS
    if not published.p_value:
        return "value", _by_value(published, ours, ours.value)
    finding = _by_finding(published, ours, ours.value)
    # Another species has slopes of its own, so only the paper's data must give the paper's number.
    if is_own_data and not math.isnan(published.number):
        value = _by_value(published, ours, ours.value)
        return "finding and value", max(finding, value, key=VERDICTS.index)
    return "finding", finding


def _by_value(published: Published, ours: Estimate, value: float) -> str:
    assert published.span
    low, high = published.span
    if low <= value <= high:
        return AGREES
    if published.replicates:  # the paper's share has a sampling error too
        shares = (published.number, int(published.replicates)), (value, ours.trials)
        counts = [[round(share * n), round((1 - share) * n)] for share, n in shares]
        return WITHIN_ERROR if fisher_exact(counts).pvalue >= LEVEL else DIFFERS
    return WITHIN_ERROR if ours.low <= high and ours.high >= low else DIFFERS


def _by_finding(published: Published, ours: Estimate, value: float) -> str:
    """Both are significant with one sign, or neither is significant."""
    *relation, printed = published.p_value.split()
    if relation == [">"] or (not relation and float(printed) >= LEVEL):
        return AGREES if ours.p_value >= LEVEL else DIFFERS
    assert published.span
    has_its_sign = value > 0 if published.span[1] > 0 else value < 0
    level = float(printed) if relation else LEVEL
    return AGREES if has_its_sign and ours.p_value < level else DIFFERS
