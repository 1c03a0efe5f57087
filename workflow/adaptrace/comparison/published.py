"""What the papers print."""

import csv
import math
from dataclasses import dataclass
from decimal import Decimal

from adaptrace.shipped import RESOURCES

TOLERANCE = 0.05


@dataclass(frozen=True)
class Published:
    """A row of resources/published.tsv.

    `value` is a number as printed, a bound such as `> 0.5`, a range such as `0 to 0.02`, or a name.
    `p_value` is a number or a bound. `replicates` is given for a share of simulated data sets, and
    `needs` names the configuration for a value that no data at hand can check.
    """

    paper: str
    id: str
    quantity: str
    value: str
    p_value: str
    replicates: str
    where: str
    needs: str

    @property
    def number(self) -> float:
        """NaN for anything but a single number."""
        try:
            return float(self.value)
        except ValueError:
            return math.nan

    @property
    def span(self) -> tuple[float, float] | None:
        """The lowest and the highest number that agree with the value, unless that is a name."""
        match self.value.split():
            case [">", bound]:
                return math.nextafter(float(bound), math.inf), math.inf
            case ["<", bound]:
                return -math.inf, math.nextafter(float(bound), -math.inf)
            case [low, "to", high]:
                return float(low), float(high)
        if math.isnan(self.number):
            return None
        decimals = -int(Decimal(self.value).as_tuple().exponent)
        rounding = 0.5 * 10.0**-decimals if decimals else 0.0
        slack = max(TOLERANCE * abs(self.number), rounding)
        return self.number - slack, self.number + slack

    @property
    def text(self) -> str:
        p_value = self.p_value if self.p_value.startswith(("<", ">")) else f"= {self.p_value}"
        return ", ".join(filter(None, [self.value, self.p_value and f"p {p_value}"]))


def published_values(paper: str) -> dict[str, Published]:
    with (RESOURCES / "published.tsv").open(encoding="utf-8") as lines:
        rows = [Published(**row) for row in csv.DictReader(lines, delimiter="\t")]
    return {row.id: row for row in rows if row.paper == paper}
