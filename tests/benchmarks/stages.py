"""Every method through every interface at three sizes and on real data, and where the time goes."""

import json
import os
import shutil
from collections import Counter
from pathlib import Path

from tests.benchmarks import jobs, measure
from tests.benchmarks.measure import ADAPTRACE, flags, show
from tests.gammamap_cases import DATA, MOSQUITOES
from tests.locations import FLY_HEADS, GENE_TABLES, MTB, SHARED, YEAST

# The unit, and the small and the usual number of it.
SIZES = {
    "population_sites": ("genes", 200, 10_000),
    "mk_regression": ("genes", 200, 10_000),
    "mk_groups": ("genes", 200, 20_000),
    "branch_site": ("genes", 1, 500),
    "gammamap": ("loci", 2, 100),
    "expression_modes": ("genes", 200, 20_000),
    "expression_landscape": ("genes", 200, 20_000),
    "orthologs": ("groups", 10, 500),
    "evidence": ("genes", 200, 20_000),
}
CASES = ("first", "small", "real", "usual", "large")
INTERFACES = ("function", "shortcut", "workflow")
OVERHEAD = ("Snakemake", "start-up", "kernels", "plotting", "report")

_HEADS = {key: FLY_HEADS[key] for key in ("matrix", "tree")}, {"transform": "none"}
_HUMANS = {"counts": GENE_TABLES["human"][0]}
REAL = {
    "population_sites": (MTB, {}),
    "mk_regression": (_HUMANS, {"features": GENE_TABLES["human"][1]}),
    "mk_groups": (_HUMANS, {"contrasts": {"tau": "tau"}}),
    "branch_site": (YEAST, {}),
    "gammamap": (
        {"alignments": DATA / "anopheles_3sp"},
        {"lineages": MOSQUITOES["anopheles_3sp"], "chains": 2, "warmup": 60, "max_sweeps": 40},
    ),
    "expression_modes": (_HEADS[0] | {"regimes": FLY_HEADS["regimes"]}, _HEADS[1]),
    "expression_landscape": _HEADS,
}


def _renamed(inputs, name):
    """`features` is also a setting, so flags and functions have other names for the input."""
    return {name if key == "features" else key: value for key, value in inputs.items()}


def _function(method, inputs, settings, repeats):
    """At the large size there is one call, which also loads the kernels."""
    arguments = _renamed(inputs, "feature_sources") | settings
    show("function", measure.function(method, arguments, jobs.nothing, repeats)[0])


def _shortcut(method, inputs, settings, folder):
    words = [*ADAPTRACE, method.replace("_", "-"), *flags(_renamed(inputs, "feature") | settings)]
    show("shortcut, on one core", measure.command([*words, "--cores", 1], folder)[0])


def _workflow(method, inputs, settings, folder):
    analyses = {method: {"method": method, "inputs": inputs, "settings": settings}}
    (folder / "config.yaml").write_text(json.dumps({"analyses": analyses}, default=str))
    file = folder / "stages.jsonl"
    probe = {"PYTHONPATH": str(Path(__file__).with_name("probe")), "STAGES_FILE": str(file)}
    cost, _ = measure.command([*ADAPTRACE, "run", "config.yaml"], folder, env=probe)
    show("workflow, on all cores", cost)
    stages, steps, peaks = Counter(), Counter(), Counter()
    for record in map(json.loads, file.read_text().splitlines()):
        stages.update(record["stages"])
        steps[record["step"]] += sum(record["stages"].values())
        peaks[record["step"]] = max(peaks[record["step"]], record["peak_mb"])
    file.unlink()
    overhead = sum(stages[name] for name in OVERHEAD) / stages.total()
    print("    CPU s:", ", ".join(f"{name} {own:.1f}" for name, own in stages.most_common()))
    print("    steps:", ", ".join(f"{n} {s:.1f} s {peaks[n]:,.0f} MB" for n, s in steps.items()))
    print(f"    overhead: {overhead:.0%}", flush=True)


def _case(method, case, options, folder):
    unit, small, usual = SIZES[method]
    size = {"usual": usual, "large": 10 * usual}.get(case, small)
    if case != "real":
        print(f"{method}, {case}: {size:,} {unit}", flush=True)
        inputs, settings = jobs.make(method, folder, size, options.seed, module="stage_inputs")
    elif method in REAL and SHARED.exists():
        print(f"{method}, real data", flush=True)
        inputs, settings = REAL[method]
    else:
        return
    if case == "first":  # with no compiled kernels
        os.environ["NUMBA_CACHE_DIR"] = str(folder / "kernels")
        _workflow(method, inputs, settings, folder)
        del os.environ["NUMBA_CACHE_DIR"]
        return
    if "function" in options.interfaces:
        _function(method, inputs, settings, int(case != "large"))
    for name, run in (("shortcut", _shortcut), ("workflow", _workflow)):
        if name in options.interfaces:
            run(method, inputs, settings, folder)
            shutil.rmtree(folder / "results")


def stages(options, folder):
    for case in options.cases:
        for method in options.methods:
            own = folder / f"{method}_{case}"
            own.mkdir()
            _case(method, case, options, own)
            if not options.keep:
                shutil.rmtree(own)
