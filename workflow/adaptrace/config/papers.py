"""The configurations that `adaptrace reproduce` runs."""

from adaptrace.comparison.settings import PAPERS
from adaptrace.errors import UserError, suggestion
from adaptrace.shipped import CONFIGS, shipped_configs

NOT_AT_HAND = tuple(sorted(path.stem for path in CONFIGS.glob("papers/not_at_hand/*.yaml")))
NAMES = PAPERS + NOT_AT_HAND


def paper_configs(names: list[str], at_full_size: bool) -> list[str]:
    """Without names, all papers. One whose simulations are never reduced has no `_full` file."""
    for name in names:
        if name not in NAMES:
            raise UserError(f"There is no paper '{name}'.\n{suggestion(name, NAMES)}")
    return [
        f"{name}_full" if at_full_size and f"{name}_full" in shipped_configs() else name
        for name in names or PAPERS
    ]
