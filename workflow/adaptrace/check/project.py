"""Check each analysis after those that it reads from, and word the findings."""

import tempfile
import textwrap
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from math import ceil
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from adaptrace.check.alignments import check_gammamap, check_orthologs, check_scan
from adaptrace.check.evidence import check_evidence
from adaptrace.check.expression import check_landscape, check_modes
from adaptrace.check.features import check_groups, check_regression
from adaptrace.check.findings import Findings, Names
from adaptrace.check.population import check_population
from adaptrace.config.costs import Estimate, estimate
from adaptrace.config.loading import examine
from adaptrace.config.project import Analysis
from adaptrace.errors import examples

# A method that is not here reads nothing of the user's, or only other analyses' results.
CHECKS: dict[str, Callable[[Any, Any, Findings], None]] = {
    "population_sites": check_population,
    "orthologs": check_orthologs,
    "mk_regression": check_regression,
    "mk_groups": check_groups,
    "branch_site": check_scan,
    "gammamap": check_gammamap,
    "expression_modes": check_modes,
    "expression_landscape": check_landscape,
    "evidence": check_evidence,
}


def check(values: Mapping[str, Any], file: Path, show: Callable[[str], object]) -> int:
    """Show the findings as they come, and return the number of problems. Nothing is written."""
    project, faults = examine(values, file)
    if n_problems := len(faults.found):
        show("\n".join([f"== {file}", *(_item("Problem", text) for text in faults.found)]))
    foreseen: dict[Path, Names] = {}
    sound = {name: own for name, own in project.analyses.items() if hasattr(own, "inputs")}
    estimates = estimate(replace(project, analyses=sound))
    for analysis in _in_order(sound):
        show(f"== {analysis.name} ({analysis.method})")
        with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
            findings = Findings(project, Path(scratch), foreseen)
            if method := CHECKS.get(analysis.method):
                method(analysis.inputs, analysis.settings, findings)
        foreseen |= dict.fromkeys(analysis.results.values(), findings.names)
        n_problems += len(findings.worded(findings.problems))
        for line in _lines(analysis, findings):
            show(line)
        show(_item("Estimate", _cost([estimates[analysis.name]])))
    if len(sound) > 1:
        show(f"== In all\n{_item('Estimate', _cost(estimates.values()))}")
    show(f"\n{n_problems or 'No'} problem{'s' * (n_problems != 1)} found.")
    return n_problems


def _in_order(sound: dict[str, Analysis]) -> list[Analysis]:
    try:
        order = list(TopologicalSorter({n: own.sources for n, own in sound.items()}).static_order())
    except CycleError:  # reported with the configuration
        order = list(sound)
    return [sound[name] for name in order if name in sound]


def _cost(parts: Collection[Estimate]) -> str:
    minutes = sum(own.cpu_seconds for own in parts) / 60
    time = f"{minutes / 60:,.0f} CPU hours" if minutes > 120 else f"{ceil(minutes)} CPU min"
    return (
        f"{sum(own.jobs for own in parts):,} jobs, about {time}, and up to "
        f"{max(own.memory_mb for own in parts) / 1000:.1f} GB for a job."
    )


def _item(kind: str, text: str) -> str:
    return f"  {kind}: " + textwrap.indent(text.removeprefix("Caution: "), "    ").lstrip()


def _lines(analysis: Analysis, findings: Findings) -> list[str]:
    lines = [_item("Read", f"{', '.join(findings.facts)}.")] if findings.facts else []
    lines += [_item("Problem", text) for text in findings.worded(findings.problems)]
    lines += [_item("Caution", text) for text in findings.worded(findings.cautions)]
    downloads = sorted(findings.absent & findings.project.downloads.keys())
    for kind, names in (
        ("Read in part", [path.name for path in findings.openings]),
        ("Not downloaded yet, so not read", [path.name for path in downloads]),
        ("Waits for", sorted(analysis.sources)),
    ):
        lines += [_item(kind, f"{examples(names)}.")] if names else []
    return lines
