"""gammaMap beside the original program, on real mosquitoes, and as the loci grow."""

import resource
import time

import numpy as np

from tests.benchmarks import measure
from tests.benchmarks.measure import ADAPTRACE, show
from tests.gammamap_cases import DATA, MOSQUITOES, THETA_PRIOR, fly_files, one_locus, reference
from tests.locations import SHARED


def worst_ess(draws):
    """The lowest bulk ESS of (chains, draws, parameters)."""
    from arviz_stats.base import array_stats  # noqa: PLC0415 - slow to import

    return array_stats.ess(draws, chain_axis=0, draw_axis=1).min()


def our_ess(result):
    return worst_ess(np.dstack([result.draws["theta"][..., 0], result.draws["T"]]))


def gammamap(options, folder):
    for locus in ("CG1691", "CG32568") if SHARED.exists() else ():  # tuned on the second
        _beside_the_original(locus, options, folder)


def _beside_the_original(locus, options, folder):
    print(f"{locus}: three lineages, with theta, T and the root free")
    ours, ess = measure.function("gammamap", one_locus(locus) | {"seed": options.seed}, our_ess)
    show(
        "function, warm-up and tables included",
        ours,
        f"ESS {ess:.0f}, {ess / ours.cpu:.1f} a second",
    )
    if options.gcat:
        from tests.benchmarks.gcat import run_gcat  # noqa: PLC0415

        known = reference("parameters", index_col=0)
        peer, draws = run_gcat(
            options.gcat, fly_files(locus), known, THETA_PRIOR, folder, 50_000, options.seed
        )
        theirs = worst_ess(draws.to_numpy()[None])
        show("gammaMap", peer, f"ESS {theirs:.0f}, {theirs / peer.cpu:.3f} a second")
        print("  its means:", draws.mean().round(2).to_dict())
        print(f"  ratio: {ess / ours.cpu / (theirs / peer.cpu):,.0f}x (must 200x, aim 1,000x)")


def _sweeps(n_loci, seed):
    from threadpoolctl import threadpool_limits  # noqa: PLC0415 - only the measured process may

    from adaptrace.gamma import chains, experiments, packing, settings  # noqa: PLC0415

    with threadpool_limits(1):
        study = experiments.simulate_flies(n_loci, "model", seed)[0].study
        problem = packing.Problem.of(study, settings.Settings(warmup=40), seed)
        run, work = chains.start(problem, 0), packing.workspace(problem.data)
        run.advance(0, problem, work)
        start = time.process_time()
        run.advance(20, problem, work)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    return study.starts[-1], (time.process_time() - start) / 20, peak


def gammamap_scale(options, folder):
    print("One sweep of one chain")
    for n_loci in (10, 100, 1000):
        codons, seconds, peak = measure.elsewhere(_sweeps, n_loci, options.seed)
        each = f"{1e6 * seconds / codons:.1f} us a codon"
        print(
            f"  {n_loci:,} loci, {codons:,} codons: {seconds:.3f} s, {each}, {peak:,.0f} MB",
            flush=True,
        )


def mosquitoes(options, folder):
    print("The whole command with default settings, on all cores")
    for name, lineages in MOSQUITOES.items() if SHARED.exists() else ():
        words = [*ADAPTRACE, "gammamap", "--alignments", DATA / name, "--seed", options.seed]
        words += ["--name", name, "--lineages", *map("=".join, lineages.items())]
        cost, printed = measure.command(words, folder)
        show(name, cost, next(line for line in printed.splitlines() if "onverged" in line.lower()))
