"""The jobs of a configuration, and the threads, memory and time that each is expected to need."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml

from adaptrace.codon import settings as codon
from adaptrace.config.methods import METHODS
from adaptrace.config.project import Analysis, Project
from adaptrace.features.settings import SITE_SOURCES
from adaptrace.settings import Section
from adaptrace.shipped import COSTS

_PACKED = (".gz", ".bgz", ".bz2", ".xz", ".zst", ".zip", ".tgz", ".bcf", ".parquet", ".rda")
_PACKING = 5  # bytes of text to a compressed byte
_MB_PER_LOCUS = 0.06  # 500 codons in 40 sequences
_LONGEST_LOCAL_SECONDS = 60
# A request leaves room for a slower processor, for compiling, and for the estimate's error.
_MARGIN, _SPARE_MINUTES, _MOST_MINUTES = 4, 15, 24 * 60


class Declared(Section):
    """An entry of `costs.yaml`, which explains its keys."""

    mb: int = 1000
    mb_per_mb: float = 0
    seconds: float = 5
    seconds_per_mb: float = 0
    local: bool = False


@dataclass(frozen=True)
class Cost:
    """What one of a step's jobs needs."""

    jobs: int
    threads: int
    memory_mb: int
    cpu_seconds: float
    is_local: bool

    def requested_mb(self, attempt: int) -> int:
        return self.memory_mb * attempt

    def requested_minutes(self, attempt: int) -> int:
        minutes = _SPARE_MINUTES + math.ceil(_MARGIN * self.cpu_seconds / self.threads / 60)
        return min(minutes, _MOST_MINUTES) * attempt


@cache
def declarations() -> dict[str, Declared]:
    entries = yaml.load(COSTS.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return {step: Declared(**entry) for step, entry in entries.items()}


def _genomes_mb(analysis: Analysis) -> int:
    """The alignments with outgroups are held whole."""
    inputs: Any = analysis.inputs
    return 3500 if inputs.maf or inputs.outgroup_genomes else 0


def _site_features_mb(analysis: Analysis) -> int:
    """Features of sites give the regression a row per site in place of one per gene."""
    sources = analysis.inputs.model_dump(include={"features"})["features"].values()
    return 7000 if any(source[key] for source in sources for key in SITE_SOURCES) else 0


_FURTHER_MB: dict[str, Callable[[Analysis], int]] = {
    "plan_sites": _genomes_mb,
    "count_codons": _genomes_mb,
    "fit_mk": _site_features_mb,
    "predict_mk": _site_features_mb,
}
# The most input that a step works on, where settings choose a part of it.
_MOST_MB: dict[str, Callable[[Any], float]] = {
    "sample_gammamap": lambda settings: (
        _MB_PER_LOCUS * (settings.random_loci or len(settings.loci or ()) or math.inf)
    )
}
_THREADS: dict[str, Callable[[Any], int]] = {
    "sample_gammamap": lambda settings: settings.threads or settings.chains
}
# How many times the declared time a step takes, given its settings. It is 1 for the default ones.
_EFFORT: dict[str, Callable[[Any], float]] = {
    "fit_branch_site": codon.effort,
    "sample_gammamap": lambda settings: (
        (
            settings.chains * settings.warmup
            + min(20 * settings.min_ess, settings.chains * settings.max_sweeps)
        )
        / (4 * 400 + 20 * 400)
    ),
    "simulate_clade": lambda settings: settings.genes * settings.samples / (1200 * 18),
    "simulate_bird": lambda settings: settings.genes * settings.samples / (1200 * 18),
    "simulate_databases": lambda settings: settings.annotated / 1200,
    "simulate_alignments": lambda settings: settings.alignments / 100,
    "simulate_fish": lambda settings: settings.orthogroups / 200,
    "simulate_gammamap": lambda settings: (
        settings.loci / 100 * (1 if settings.scenario in ("model", "no_adaptation") else 100)
    ),
    "simulate_mk": lambda settings: settings.replicates / 10 * settings.sites / 1e7,
    "simulate_branch_site": lambda settings: settings.replicates / 10,
    "simulate_modes": lambda settings: settings.replicates / 10,
    "simulate_landscape": lambda settings: settings.replicates / 10,
}


def _unpacked_mb(sizes: Mapping[Path, int]) -> float:
    return (
        sum(n * (_PACKING if path.name.endswith(_PACKED) else 1) for path, n in sizes.items()) / 1e6
    )


class Costs:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._own_mb: dict[str, float] = {}
        self._awaited: dict[str, dict[Path, int]] = {}
        self.batches: dict[str, int] = {}
        for name, sizes in self._sizes.items():
            analysis, own = project.analyses[name], project.user_files
            self._own_mb[name] = _unpacked_mb({p: n for p, n in sizes.items() if p in own})
            self._awaited[name] = {p: n for p, n in sizes.items() if p not in own}
            self.batches[name] = METHODS[analysis.method].batches(analysis.settings, sizes)

    @cached_property
    def _sizes(self) -> dict[str, dict[Path, int]]:
        """A file that the run makes has the size that its method expects, or else 0.

        Its real size is not used here, so that the batches stay the same from start to finish.
        """
        project = self._project
        found = {
            name: {
                path: project.versions[path][0] if path in project.user_files else 0
                for path in analysis.files()
            }
            for name, analysis in project.analyses.items()
        }
        expected = {
            analysis.outputs[key]: size
            for name, analysis in project.analyses.items()
            for key, size in METHODS[analysis.method].sizes(analysis.inputs, found[name]).items()
        }
        for sizes in found.values():
            sizes.update({path: size for path, size in expected.items() if path in sizes})
        return found

    def of(self, analysis: Analysis, step: str) -> Cost:
        """Inputs that the run has made or downloaded by now count with their real size."""
        declared = declarations().get(step, Declared())
        input_mb = self._own_mb[analysis.name] + _unpacked_mb(
            {
                path: path.stat().st_size if path.exists() else size
                for path, size in self._awaited[analysis.name].items()
            }
        )
        jobs = self.batches[analysis.name] if analysis.steps[step].per_batch else 1
        used_mb = min(input_mb, _MOST_MB[step](analysis.settings)) if step in _MOST_MB else input_mb
        effort = _EFFORT[step](analysis.settings) if step in _EFFORT else 1
        seconds = effort * (declared.seconds + declared.seconds_per_mb * used_mb / jobs)
        further_mb = _FURTHER_MB[step](analysis) if step in _FURTHER_MB else 0
        return Cost(
            jobs,
            _THREADS[step](analysis.settings) if step in _THREADS else 1,
            declared.mb + further_mb + int(declared.mb_per_mb * input_mb),
            seconds,
            declared.local and seconds <= _LONGEST_LOCAL_SECONDS,
        )


def of_project(step: str) -> Cost:
    """A download or the report, which belong to no analysis."""
    declared = declarations().get(step, Declared())
    return Cost(1, 1, declared.mb, declared.seconds, declared.local)


@dataclass(frozen=True)
class Estimate:
    jobs: int
    cpu_seconds: float  # of all jobs together
    memory_mb: int  # that the largest job asks for


def estimate(project: Project) -> dict[str, Estimate]:
    """Of each analysis, run from nothing. Times are rough, and leave out compiling.

    An input that is yet to be made or downloaded may count as empty.
    """
    costs, found = Costs(project), {}
    for name, analysis in project.analyses.items():
        steps = [costs.of(analysis, step) for step in analysis.steps]
        found[name] = Estimate(
            sum(step.jobs for step in steps),
            sum(step.jobs * step.cpu_seconds for step in steps),
            max(step.memory_mb for step in steps),
        )
    return found
