"""The branch-site test beside codeml and FastCodeML, and as its inputs and cores grow."""

from functools import partial
from statistics import geometric_mean

from tests import peers
from tests.benchmarks import jobs, measure
from tests.benchmarks.jobs import branch_site_lnl
from tests.benchmarks.measure import ADAPTRACE, Cost, flags, show
from tests.locations import CODONS, SHARED

make = partial(jobs.make, module="codon_inputs")

_MANY_TAXA = 40  # beyond this codeml starts from M0's lengths, and FastCodeML is not run


def _lnl(values):
    return "lnL " + ", ".join(f"{value:.3f}" for value in values)


def _codeml(program, folder, n_taxa, files):
    costs, found, options = [], [], {}
    for model in ["M0"] * (n_taxa > _MANY_TAXA) + ["A_null", "A_alt"]:
        costs.append(
            measure.command(peers.codeml_command(folder, model, program, **options), folder)[0]
        )
        found.append(peers.read_codeml(folder))
        if model == "M0":
            make("for_peers", files, folder, found[0]["tree"])
            options = {"lengths": "start", "kappa": found[0]["kappa"]}
    user, system, wall, peak = zip(*costs, strict=True)
    return Cost(sum(user), sum(system), sum(wall), max(peak)), [fit["lnL"] for fit in found[-2:]]


def _beside_peers(label, files, options, folder):
    """How many times faster the function is than the faster peer, if there is one."""
    print(label)
    ours, lnl = measure.function("branch_site", files | {"diagnose": False}, branch_site_lnl, 5)
    show("function, the peers' job", ours, _lnl(lnl))
    show(
        "function, with the checks of a hit",
        measure.function("branch_site", files, branch_site_lnl)[0],
    )
    folder.mkdir(parents=True, exist_ok=True)
    show(
        "whole command",
        measure.command([*ADAPTRACE, "branch-site", *flags(files), "-c", 1], folder)[0],
    )
    n_taxa = make("for_peers", files, folder)
    costs = []
    if options.codeml:
        cost, lnl = _codeml(options.codeml, folder, n_taxa, files)
        show("codeml, method 1", cost, _lnl(lnl))
        costs.append(cost)
    if options.fastcodeml and n_taxa <= _MANY_TAXA:
        words = peers.fastcodeml_command(folder, options.fastcodeml)
        cost, printed = measure.command(words, folder, costs[0].wall if costs else None)
        show(
            "FastCodeML",
            cost or "stopped: slower than codeml",
            _lnl(peers.read_fastcodeml(printed)) if cost else "",
        )
        costs += [cost] if cost else []
    if not costs:
        return None
    ratio = min(cost.user for cost in costs) / ours.cpu
    print(f"  ratio of the faster peer's user time to our CPU time: {ratio:.0f}x", flush=True)
    return ratio


def _compare(sets, options, folder):
    ratios = [
        _beside_peers(label, files, options, folder / str(n))
        for n, (label, files) in enumerate(sets.items())
    ]
    if ratios and all(ratios):
        print(f"Geometric mean: {geometric_mean(ratios):.0f}x (must 25x, aim 100x)")


def _shared_set(name, file):
    return {"alignments": CODONS / name / file, "tree": CODONS / name / "foreground.nwk"}


def branch_site(options, folder):
    sets = {
        f"Simulated, {taxa} x {codons}": make("simulated_gene", folder, taxa, codons, options.seed)
        for taxa, codons in ((8, 200), (16, 500))
    }
    if SHARED.exists():
        sets["Lysozyme, 19 x 130"] = _shared_set("lysozyme", "alignment.fasta")
        sets["Mammalian BRCA1, 55 x 1003"] = _shared_set("brca1_mammals", "brca1.fasta")
    _compare(sets, options, folder)


def real_genes(options, folder):
    if SHARED.exists():
        sets = make("primate_genes", folder, 4, options.seed)
        sets["Mx, 12 x 663"] = _shared_set("mx", "alignment.fasta")
        sets["Yeast YJR030C, 10 x 999"] = _shared_set("scan_yeast", "genes/YJR030C.fna")
        _compare(sets, options, folder)


def branch_site_scale(options, folder):
    print("One gene, function")
    for taxa, codons in ((100, 500), (100, 5000), (1000, 500)):
        files = make("random_gene", folder, taxa, codons, options.seed) | {"diagnose": False}
        show(
            f"{taxa:,} x {codons:,}", measure.function("branch_site", files, branch_site_lnl, 1)[0]
        )
    print("A scan of genes of 10 taxa and about 430 codons, whole command")
    for genes in (options.alignments // 10, options.alignments):
        files, walls = make("simulated_scan", folder / str(genes), genes, options.seed), []
        for cores in (1, 2):
            words = [*ADAPTRACE, "branch-site", *flags(files), "--name", f"s{genes}_{cores}"]
            cost, _ = measure.command([*words, "--cores", cores], folder)
            show(f"{genes:,} genes, --cores {cores}", cost)
            walls.append(cost.wall)
        print(f"  two cores are {walls[0] / walls[1]:.2f} times as fast as one (must 1.8)")
