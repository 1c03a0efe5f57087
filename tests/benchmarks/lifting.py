"""Lifting sites beside the `liftover` package, and reading dbNSFP beside decompressing it."""

import gzip
import json
import resource
import shutil
import time

import numpy as np
import yaml

from tests.benchmarks import measure
from tests.locations import GENOMES

SITES, PEER_SITES = 25_000_000, 2_000_000
CHAIN = GENOMES / "chains/hg19ToHg38.over.chain.gz"
PEER = """
import json, sys, time
from liftover import ChainFile
points = json.load(open(sys.argv[2]))
start = time.process_time()
chain = ChainFile(sys.argv[1])
lifted = sum(bool(chain.convert_coordinate(contig, position)) for contig, position in points)
print(time.process_time() - start)
"""
# Real rows, which are repeated along made-up chromosomes.
EXCERPTS = {
    "2.3": "dbNSFP2.3.test.txt.gz",
    "3.5a": "test_data_dbNSFP3.5a_GRCh37.txt.gz",
    "4.9c": "test_data_dbNSFP4.9c_GRCh38.txt.gz",
}
CHROMOSOME_BYTES = 150_000_000


def _time_lifts(folder, seed):
    from adaptrace.formats.chains import read_chain  # noqa: PLC0415
    from adaptrace.genetics.contigs import Aliases  # noqa: PLC0415
    from adaptrace.genetics.intervals import contigs_of, keys, positions_of  # noqa: PLC0415

    rng, source = np.random.default_rng(seed), read_chain(CHAIN, Aliases({})).source
    contigs = rng.choice(len(source.sizes), SITES, p=source.sizes / source.sizes.sum())
    places = keys(contigs, rng.integers(0, source.sizes[contigs]))
    seconds = {}
    for order, own in (("warm", places[:9]), ("shuffled", places), ("sorted", np.sort(places))):
        start = time.process_time()
        read_chain(CHAIN, Aliases({})).one_to_one(source.lengths).lift(own)
        seconds[order] = time.process_time() - start
        sample = own[:: max(1, len(own) // PEER_SITES)][:PEER_SITES]
        names = np.array(list(source.lengths))[contigs_of(sample)].tolist()
        points = list(zip(names, positions_of(sample).tolist(), strict=True))
        (folder / f"{order}.json").write_text(json.dumps(points))
    return seconds


def lifting(options, folder):
    print(f"Lifting {SITES:,} sites from hg19 to hg38, with reading the chain")
    seconds = measure.elsewhere(_time_lifts, folder, options.seed)
    for order in ("sorted", "shuffled"):
        ours = seconds[order] / SITES
        print(f"  {order}: {seconds[order]:.2f} s CPU, {1e9 * ours:.0f} ns a site")
        if options.liftover:
            words = [options.liftover, "-c", PEER, CHAIN, f"{order}.json"]
            peer = float(measure.command(words, folder)[1]) / PEER_SITES
            print(f"    liftover: {1e9 * peer:.0f} ns a site; ratio {peer / ours:.1f}x (must 1x)")


def _read_excerpt(excerpt):
    with gzip.open(GENOMES / "dbnsfp" / excerpt, "rb") as stream:
        header, *rows = stream.read().splitlines(keepends=True)
    return header, rows if excerpt != EXCERPTS["4.9c"] else _widened(header, rows[0])


def _widened(header, example):
    """Version 4's excerpt has six rows, so those of 3.5a stand in, with other rows' scores."""
    older, rows = _read_excerpt(EXCERPTS["3.5a"])
    names, older, example = (line.rstrip().split(b"\t") for line in (header, older, example))
    rows = [row.rstrip().split(b"\t") for row in rows]
    first_score, width = names.index(b"Ancestral_allele"), len(names)
    places = [older.index(name) if name in older else None for name in names[:first_score]]
    widened = []
    for number, row in enumerate(rows):
        cells = [example[n] if place is None else row[place] for n, place in enumerate(places)]
        for shift in range(0, 4000, 1000):
            cells += rows[(number + shift) % len(rows)][older.index(b"Ancestral_allele") :]
        widened.append(b"\t".join(cells[:width]) + b"\n")
    return widened


def _write_table(path, excerpt, chromosomes):
    """Real rows, so that the text compresses as the real file does, at new places."""
    header, rows = _read_excerpt(excerpt)
    cells = [row.split(b"\t", 2) for row in rows]
    gaps = np.diff([int(position) for _, position, _ in cells], prepend=0)
    offsets = np.cumsum(np.where((gaps < 0) | (gaps > 1000), 1000, gaps)).tolist()
    copies = CHROMOSOME_BYTES // sum(map(len, rows))
    with path.open("wb") as stream:
        stream.write(gzip.compress(header))
        for chromosome in range(1, chromosomes + 1):
            for copy in range(copies):
                first = copy * offsets[-1]
                text = (
                    b"%d\t%d\t%s" % (chromosome, first + offset, rest)
                    for offset, (_, _, rest) in zip(offsets, cells, strict=True)
                )
                stream.write(gzip.compress(b"".join(text), 6))
    return chromosomes * copies * len(rows)


def _time_reading(path, excerpt):
    from adaptrace.formats.dbnsfp import read_dbnsfp  # noqa: PLC0415
    from adaptrace.formats.files import open_bytes  # noqa: PLC0415

    def decompress():
        with open_bytes(path) as stream:
            while stream.read(1 << 18):
                pass

    def read():
        for _ in read_dbnsfp(path, None, 1):
            pass

    def seconds(job):
        start = time.process_time()
        job()
        return time.process_time() - start

    list(read_dbnsfp(GENOMES / "dbnsfp" / excerpt, None, 1))
    times = np.median([[seconds(decompress), seconds(read)] for _ in range(3)], axis=0)
    return *times, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def dbnsfp(_options, folder):
    for version, excerpt in EXCERPTS.items():
        print(f"Reading rows of dbNSFP {version}")
        for chromosomes in (2, 8):
            path = folder / "table.txt.gz"
            rows = measure.elsewhere(_write_table, path, excerpt, chromosomes)
            isal, ours, peak = measure.elsewhere(_time_reading, path, excerpt)
            tool = measure.command([shutil.which("gzip"), "--test", path], folder)[0].cpu
            print(
                f"  {rows:,} rows: {ours:.2f} s CPU, {peak:.0f} MB; {ours / tool:.2f}x gzip "
                f"({tool:.2f} s), {ours / isal:.2f}x ISA-L ({isal:.2f} s) (must 2x)",
                flush=True,
            )


def _write_study(folder, genes, seed):
    """A simulated study, and a bigWig with a score for each base of its second genome."""
    import pybigtools  # noqa: PLC0415

    import adaptrace  # noqa: PLC0415
    from adaptrace.formats.fasta import read_fasta  # noqa: PLC0415

    sizes = {"genes": genes, "annotated": genes, "alignments": 1, "expressed": 1}
    paths = adaptrace.simulate(folder, seed=seed, **sizes) | {"track": folder / "scores.bw"}
    lengths = dict(sorted((s.name, len(s.letters)) for s in read_fasta(paths["source_genome"])))
    rng = np.random.default_rng(seed)
    scores = (
        (contig, at, at + 1, score)
        for contig, length in lengths.items()
        for at, score in enumerate(rng.normal(size=length).round(2).tolist())
    )
    pybigtools.open(str(paths["track"]), "w").write(lengths, scores)
    return {key: str(path) for key, path in paths.items()}


def lifted_study(options, folder):
    print(f"{options.genes:,} genes from dbNSFP through a chain, and six features, on one core")
    paths = measure.elsewhere(_write_study, folder / "study", options.genes, options.seed)

    def files(*keys):
        return {key: paths[key] for key in keys}

    tissues = {"expression": paths["tissues"], **files("id_map")}
    features = {
        "expression": tissues | {"statistic": "mean", "transform": "log"},
        "tau": tissues | {"statistic": "tau"},
        "degree": files("edges") | {"unlisted": "zero"},
        "recombination": files("genetic_map", "chain") | {"window_kb": 5},
        "mutation": files("neutral_regions", "reference", "ancestor", "chain"),
        "score": files("track", "chain"),
    }
    steps = {
        "sites": {
            "method": "population_sites",
            "inputs": files("reference", "vcf", "ancestor", "callable", "dbnsfp", "chain"),
        },
        "fit": {
            "method": "mk_regression",
            "inputs": {"sites": {"from": "sites"}, "features": features},
            "settings": {"models": ["multiple"], "transform": "none"},
        },
    }
    analyses = {}
    for name, analysis in steps.items():
        analyses[name] = analysis
        (folder / "config.yaml").write_text(yaml.safe_dump({"analyses": analyses}))
        words = [*measure.ADAPTRACE, "run", "config.yaml", "--cores", 1]
        measure.show(f"whole command, {name}", measure.command(words, folder)[0])
