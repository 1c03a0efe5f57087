"""Time preparing orthogroups beside scanning them."""

import re
import resource
import time
import zipfile

from tests.benchmarks import measure

SOURCES = ("cds", "genomes", "annotations", "counts")
N_GROUPS = 50
SETTINGS = {"paralogs": "closest"}
_GENE = re.compile(r"\b(?=[A-Y]g\d{6}|OG\d{7}|chr1\b)")


def _simulate(folder, n_groups, seed):
    import adaptrace  # noqa: PLC0415 - only the measured process may load it

    return adaptrace.simulate(folder, design="fish", orthogroups=n_groups, seed=seed)


def _repeated(text, copies, has_header):
    """Genes, groups and contigs get a prefix in each copy."""
    header, _, body = text.partition("\n") if has_header else ("", "", text)
    pieces = _GENE.split(body)
    return f"{header}\n" * has_header + "".join(f"c{n}".join(pieces) for n in range(copies))


def tiled(study, folder, copies):
    """The inputs of a study with several copies of each group."""
    for key in SOURCES:
        (folder / key).mkdir(parents=True)
        with zipfile.ZipFile(study[key]) as archive:
            for name in archive.namelist():
                text = _repeated(archive.read(name).decode(), copies, key == "counts")
                (folder / key / name).write_text(text)
    (folder / "groups.tsv").write_text(_repeated(study["orthogroups"].read_text(), copies, True))
    return {"orthogroups": folder / "groups.tsv"} | {key: folder / key for key in SOURCES}


def _steps(files, folder, n_aligned, tree=None):
    """CPU seconds of the workflow's steps. Only the first `n_aligned` batches are aligned."""
    from threadpoolctl import threadpool_limits  # noqa: PLC0415

    import adaptrace  # noqa: PLC0415
    from adaptrace.config.document import defaults  # noqa: PLC0415
    from adaptrace.orthologs import pipeline  # noqa: PLC0415
    from adaptrace.orthologs.settings import Inputs, Settings, n_batches  # noqa: PLC0415

    def timed(name, call, *arguments, **keywords):
        start = time.process_time()
        call(*arguments, **keywords)
        costs[name] = costs.get(name, 0) + time.process_time() - start

    threadpool_limits(1)
    inputs, settings, costs = Inputs(**files), Settings(**SETTINGS), {}
    sizes = {path: path.stat().st_size for key in SOURCES for path in getattr(inputs, key)}
    chunks = [folder / f"{number}.pickle" for number in range(n_batches(settings, sizes))]
    plan, spool = folder / "plan.pickle", folder / "spool"
    timed("plan", pipeline.plan_batches, inputs, settings, plan, spool, chunks)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    for chunk in chunks[:n_aligned]:
        timed("align", pipeline.align_batch, chunk, spool, settings, chunk)
    if n_aligned is None:
        outputs = defaults().steps["orthologs"]["gather_orthologs"].outputs
        paths = {key: folder / name for key, name in outputs.items()}
        timed("gather", pipeline.gather_batches, plan, chunks, settings, paths)
    if tree:
        options = {"alignments": paths["alignments"], "tree": tree, "merged_foreground": "test"}
        timed("scan", adaptrace.branch_site, **options)
    shown = ", ".join(f"{name} {seconds:.1f} s" for name, seconds in costs.items())
    return f"{shown}; {len(chunks)} batches; the plan's peak {peak:,.0f} MB"


def orthologs(options, folder):
    print("Orthogroups of 25 species, CPU time. The largest aligns its first batch only.")
    study = measure.elsewhere(_simulate, folder / "fish", N_GROUPS, options.seed)
    for copies, n_aligned, tree in ((1, None, study["tree"]), (10, None, None), (300, 1, None)):
        own = folder / f"copies_{copies}"
        costs = measure.elsewhere(_steps, tiled(study, own, copies), own, n_aligned, tree)
        print(f"  {N_GROUPS * copies:>6,} groups: {costs}", flush=True)
