"""Time adaptrace beside its peers: `python -m tests.benchmarks --help`."""

import argparse
import re
import shlex
import shutil
import tempfile
from pathlib import Path

from tests.benchmarks import measure
from tests.benchmarks.codons import branch_site, branch_site_scale, real_genes
from tests.benchmarks.expression import expression, expression_scale
from tests.benchmarks.gammamap import gammamap, gammamap_scale, mosquitoes
from tests.benchmarks.groups import groups
from tests.benchmarks.jobs import best_lnl, make, totals
from tests.benchmarks.lifting import dbnsfp, lifted_study, lifting
from tests.benchmarks.measure import ADAPTRACE, flags, show
from tests.benchmarks.orthologs import orthologs
from tests.benchmarks.stages import CASES, INTERFACES, SIZES, stages
from tests.locations import GENE_TABLES, MTB, SHARED


def show_ratio(peer, ours, must, aim):
    print(
        f"  ratio of CPU time: {peer.cpu / ours.cpu:.1f}x; of the peer's user time alone: "
        f"{peer.user / ours.cpu:.1f}x (must {must}x, aim {aim}x)",
        flush=True,
    )


def mk_regression(options, folder):
    print(f"MK regression, {options.sites:,} sites of each class, 2 features")
    files = make("site_files", folder, options.sites, options.seed)
    peers_job = files | {"models": "multiple"}
    ours, lnl = measure.function("mk_regression", peers_job, best_lnl)
    show("function, the peer's one model", ours, f"lnL {lnl:.4f}")
    show("function, all default models", measure.function("mk_regression", files, best_lnl, 1)[0])
    words = [*ADAPTRACE, "mk-regression", *flags(peers_job), "--cores", 1]
    show("whole command, the peer's one model", measure.command(words, folder)[0])
    if options.mk_regression:
        words = [*shlex.split(options.mk_regression), "-p", "beta.tsv", "-g", "gamma.tsv"]
        peer, printed = measure.command(
            [*words, "-f", files["functional"], "-n", files["neutral"]], folder
        )
        show("MK-regression", peer, "lnL " + re.search(r"Log likelihood = (\S+)", printed)[1])
        show_ratio(peer, ours, 10, 25)
    for name, (path, features) in GENE_TABLES.items() if SHARED.exists() else ():
        cost, _ = measure.function(
            "mk_regression", {"counts": path, "features": features}, best_lnl
        )
        show(f"function, {name} genes, all default models", cost)


def counting(options, folder):
    sets = {"synthetic": make("synthetic_for_peer", folder / "synthetic", options.seed)}
    if SHARED.exists():
        sets["mtb"] = make("mtb_for_peer", folder)
    for name, files in sets.items():
        print(f"Counting, {name}")
        # Like mkado, count SNPs at any frequency.
        arguments = (MTB if name == "mtb" else files) | {"min_derived_frequency": 0}
        ours, counts = measure.function("population_sites", arguments, totals, 5)
        show("function", ours, counts)
        words = [
            *ADAPTRACE,
            "population-sites",
            *flags(arguments),
            "--name",
            name + "_out",
            "--cores",
            1,
        ]
        show("whole command", measure.command(words, folder)[0])
        if options.mkado:
            words = [
                options.mkado,
                "vcf",
                "-w",
                1,
                "-f",
                "tsv",
                "--vcf",
                files["vcf"],
                "--ref",
                files["reference"],
            ]
            words += ["--gff", files["annotation"], "--outgroup-vcf", files["outgroup_vcf"]]
            peer = measure.median([measure.command(words, folder)[0] for _ in range(3)])
            show("mkado", peer)
            show_ratio(peer, ours, 2, 5)


def kernels(options, folder):
    make("measure_kernels", folder, options.seed, module="kernels")


def main():
    functions = (
        stages,
        kernels,
        mk_regression,
        counting,
        groups,
        lifting,
        dbnsfp,
        lifted_study,
        branch_site,
        real_genes,
        branch_site_scale,
        expression,
        expression_scale,
        gammamap,
        gammamap_scale,
        mosquitoes,
        orthologs,
    )
    benchmarks = {function.__name__: function for function in functions}
    parser = argparse.ArgumentParser("python -m tests.benchmarks")
    parser.add_argument("only", nargs="*", help=f"any of {', '.join(benchmarks)}; default: all")
    parser.add_argument("--mk-regression", metavar="COMMAND", help="as in 'python MKRegression.py'")
    parser.add_argument("--mkado", default=shutil.which("mkado"), metavar="PATH")
    parser.add_argument("--liftover", metavar="PATH", help="a Python that can import liftover")
    parser.add_argument("--codeml", default=shutil.which("codeml"), metavar="PATH")
    parser.add_argument("--fastcodeml", default=shutil.which("fast"), metavar="PATH")
    parser.add_argument("--alignments", type=int, default=3000, help="of the scan on both cores")
    parser.add_argument("--rscript", metavar="PATH", help="an Rscript that can load EvoGeneX")
    parser.add_argument("--gcat", default=shutil.which("gcat"), metavar="PATH", help="gammaMap")
    parser.add_argument("--sites", type=int, default=10_000_000)
    parser.add_argument("--genes", type=int, default=23_500, help="of `lifted_study`")
    for name, choices in (("methods", SIZES), ("cases", CASES), ("interfaces", INTERFACES)):
        parser.add_argument(
            f"--{name}", nargs="+", choices=choices, default=list(choices), help="of `stages`"
        )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work here, and keep the files")
    options = parser.parse_args()
    for name in options.only or benchmarks:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)).absolute() / name
            folder.mkdir(parents=True)
            benchmarks[name](options, folder)


if __name__ == "__main__":
    main()
