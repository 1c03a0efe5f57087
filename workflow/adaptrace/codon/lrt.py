"""The likelihood-ratio tests."""

from typing import NamedTuple

from adaptrace.codon import models
from adaptrace.codon.fit import Fit
from adaptrace.codon.models import Model
from adaptrace.stats import normal

CRITICAL = 3.841459  # chi-square(1) at 5%


def chi_square_p(statistic: float, degrees: int = 1) -> float:
    return float(normal.chi_square_p(degrees, statistic))


def mixture_p(statistic: float) -> float:
    """Under half a point mass at 0 and half chi-square(1). Below 1e-4 a statistic is a 0."""
    return chi_square_p(statistic) / 2 if statistic > 1e-4 else 1.0


class RatioTest(NamedTuple):
    name: str
    null: Model
    alt: Model
    degrees: int

    def outcome(self, null: Fit, alt: Fit) -> tuple[float, float]:
        """The statistic and its p-value."""
        # A nested fit is where the larger one starts, so only rounding can put it higher.
        statistic = max(2 * (alt.lnl - null.lnl), 0.0)
        # The paper's branch test counts only a foreground omega above 1.
        is_other_side = self is BRANCH_TEST and alt.values["omega2"] < 1
        return statistic, 1.0 if is_other_side else chi_square_p(statistic, self.degrees)


TEST_2 = RatioTest("test_2", models.A_NULL, models.A_ALT, 1)
TEST_1 = RatioTest("test_1", models.M1A, models.A_ALT, 2)
BRANCH_TEST = RatioTest("branch", models.TWO_RATIO_NULL, models.TWO_RATIO, 1)
OTHER_TESTS = (
    TEST_1,
    BRANCH_TEST,
    RatioTest("two_ratio_vs_M0", models.M0, models.TWO_RATIO, 1),
    RatioTest("M2a_vs_M1a", models.M1A, models.M2A, 2),
    RatioTest("M8_vs_M7", models.M7, models.M8, 2),
    RatioTest("M8_vs_M8a", models.M8A, models.M8, 1),
)
