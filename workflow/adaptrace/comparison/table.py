"""A paper's table of published values, ours, and the verdicts."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from adaptrace.comparison import bedford, huang, pal, wilson, zhang
from adaptrace.comparison.measures import OWN_DATA, Results
from adaptrace.comparison.published import Published, published_values
from adaptrace.comparison.settings import Inputs, Settings
from adaptrace.comparison.verdicts import AGREES, DIFFERS, NOT_RUN, WITHIN_ERROR, judge
from adaptrace.errors import UserError, examples, suggestion

SOURCES = {
    "pal_2020": pal.SOURCES,
    "zhang_2005": zhang.SOURCES,
    "wilson_2011": wilson.SOURCES,
    "huang_2022": huang.SOURCES,
    "bedford_2009": bedford.SOURCES,
}
_TEXTS = "quantity published ours with_defaults verdict evidence data size rule where id analysis"
_NUMBERS = "published_value estimate low high"


def compare(inputs: Inputs, settings: Settings) -> dict[str, Any]:
    known = [name for own in SOURCES[settings.paper] for name in (own.analysis, *own.also_reads)]
    for name in inputs.tables:
        if name not in known:
            raise UserError(
                f"`tables` names '{name}', which is no analysis of {settings.paper}.\n"
                f"{suggestion(name, known)}"
            )
    published = published_values(settings.paper)
    rows = list(_measured(published, inputs, settings))
    measured = {row["id"] for row in rows}
    rows += [
        _described(value) | {"verdict": NOT_RUN, "evidence": OWN_DATA, "analysis": value.needs}
        for value in published.values()
        if value.needs and value.id not in measured
    ]
    table = pd.DataFrame(rows, columns=f"{_TEXTS} {_NUMBERS}".split())
    return {"comparison": table, "summary": _summary(table)}


def _measured(
    published: dict[str, Published], inputs: Inputs, settings: Settings
) -> Iterator[dict[str, object]]:
    for source in SOURCES[settings.paper]:
        if source.analysis not in inputs.tables:
            continue
        results = Results(source.analysis, inputs.tables, settings.feature_names)
        for key, ours, with_defaults, part, size in source.measures(results):
            rule, verdict = judge(published[key], ours, source.evidence == OWN_DATA)
            yield _described(published[key]) | {
                "ours": _signed(ours.text),
                "with_defaults": with_defaults and _signed(with_defaults.text),
                "verdict": verdict,
                "evidence": source.evidence,
                "data": f"{source.data}: {part}" if part else source.data,
                "size": size or None,
                "rule": rule,
                "analysis": source.analysis,
                "estimate": None if isinstance(ours.value, str) else ours.value,
                "low": ours.low,
                "high": ours.high,
            }


def _described(value: Published) -> dict[str, object]:
    return {
        "quantity": value.quantity,
        "published": _signed(value.text),
        "where": value.where,
        "id": value.id,
        "published_value": value.number,
    }


def _signed(text: str) -> str:
    """With true minus signs, since a spreadsheet takes text that starts with `-` for a formula."""
    return re.sub(r"(?<!\w)-(?=\d)", "−", text)


def _summary(table: pd.DataFrame) -> str:
    run, lines = table[table["verdict"] != NOT_RUN], []
    for evidence, own in run.groupby("evidence", sort=False):
        counts = own["verdict"].value_counts()
        lines.append(
            f"{evidence.capitalize()}: of {len(own)} published values, {counts.get(AGREES, 0)} "
            f"agree, {counts.get(WITHIN_ERROR, 0)} more are within sampling error, and "
            f"{counts.get(DIFFERS, 0)} differ."
        )
    lines += [
        f"Differs: {row.quantity} ({row.data}). Published {row.published}; ours {row.ours}."
        for row in run[run["verdict"] == DIFFERS].itertuples()
    ]
    if any(str(size).startswith("reduced") for size in run["size"]):
        lines.append(
            "Caution: the simulations are smaller than the paper's, so their sampling error is "
            "larger. `adaptrace reproduce --full` runs them whole."
        )
    if len(rest := table[table["verdict"] == NOT_RUN]):
        lines.append(
            f"{len(rest)} more need data that must be fetched by hand. `adaptrace reproduce "
            f"{examples(rest['analysis'].unique())}` lists the files."
        )
    return "".join(f"{line}\n" for line in lines)
