"""The expression models beside EvoGeneX, and whole analyses as they grow."""

from functools import partial

from tests.benchmarks import jobs, measure
from tests.benchmarks.evogenex import run_evogenex
from tests.benchmarks.measure import ADAPTRACE, flags, show
from tests.locations import EXPRESSION, FLIES, LIVERS, SHARED

make = partial(jobs.make, module="expression_inputs")

_UNTUNED = ("FemaleAbdomen", "FemaleViscera", "MaleAbdomen", "MaleViscera", "Ovary", "Testis")
_FITS_ONLY = {"transform": "none", "rule": "published", "checks": False, "comparisons": False}


def expression(options, folder):
    if not SHARED.exists():
        return
    tissue = _UNTUNED[options.seed % len(_UNTUNED)]
    print(f"Three models for 8,591 genes of 9 species and 4 replicates ({tissue})")
    text = EXPRESSION / f"drosophila9/derived/{tissue}.tsv.gz"
    for path in (EXPRESSION / f"drosophila9/rda/{tissue}.rda", text):
        arguments = FLIES | _FITS_ONLY | {"matrix": path}
        ours, lnl = measure.function("expression_modes", arguments, jobs.expression_lnl, 5)
        show(f"function, from {path.name}", ours, f"{1e3 * ours.cpu / len(lnl):.4f} ms a gene")
    if options.rscript:
        each, theirs = run_evogenex(
            options.rscript, text, *FLIES.values(), folder, 300, options.seed
        )
        gains = lnl.loc[theirs.index] - theirs
        print(f"  EvoGeneX: {1e3 * each:.0f} ms a gene, on {len(theirs)} genes")
        print(f"  our lnL less theirs: {gains.min(axis=None):.4f} to {gains.max(axis=None):.4f}")
        print(f"  ratio: {each * len(lnl) / ours.cpu:,.0f}x (must 1,000x, aim 3,000x)")


def expression_scale(options, folder):
    print("The whole command with default settings, on all cores")
    runs = {
        f"{genes:,} genes x {species} species": make("study", folder, genes, species, options.seed)
        for genes, species in ((20_000, 10), (20_000, 100))
    }
    if SHARED.exists():
        runs["ten fly tissues"] = FLIES | {
            "matrix": EXPRESSION / "drosophila9/rda",
            "transform": "none",
        }
        runs["mammal livers"] = LIVERS
    for number, (label, arguments) in enumerate(runs.items()):
        for method in ("modes", "landscape"):
            own = {
                key: value
                for key, value in arguments.items()
                if method == "modes" or key != "regimes"
            }
            words = [*ADAPTRACE, f"expression-{method}", *flags(own), "--results", f"run{number}"]
            show(f"{method}, {label}", measure.command(words, folder)[0])
