"""Real chains, dbNSFP excerpts, maps, tracks and human genes against published values."""

import numpy as np
import pandas as pd
import pybigtools
import pytest
from Bio import SeqIO

import adaptrace
from adaptrace import UserError
from adaptrace.config.datasets import registry
from adaptrace.config.document import read_config
from adaptrace.features.settings import FeatureSource
from adaptrace.features.sites import site_feature
from adaptrace.formats.annotation import read_annotation
from adaptrace.formats.chains import read_chain
from adaptrace.formats.coding_bases import DISPUTED
from adaptrace.formats.dbnsfp import read_dbnsfp
from adaptrace.formats.fasta import read_fasta
from adaptrace.formats.files import sha256_of
from adaptrace.formats.genetic_maps import read_genetic_map
from adaptrace.formats.sift import read_sift
from adaptrace.formats.vcf import open_vcf
from adaptrace.genetics.contigs import Aliases
from adaptrace.genetics.intervals import contigs_of, keys, positions_of
from tests.locations import GENE_TABLES, GENOMES, ROOT, SHARED
from tests.unit import tiny
from tests.unit.lift_data import fold, site_file, written

pytestmark = pytest.mark.usefixtures("shared")
CHAINS = {
    "GRCh37ToGRCh38": "chains/GRCh37_to_GRCh38.chain.gz",
    "cross_species": "cross_species/align_micro_sample.chain",
    "hg19ToHg38": "chains/hg19ToHg38.over.chain.gz",
    "hg19ToMm9": "chains/hg19.mm9.rBest.chain.gz",
    "hg38ToHg19": "chains/hg38ToHg19.over.chain.gz",
}


def hits(chain, contigs, positions):
    """A row for each counterpart of each distinct point."""
    points = pd.DataFrame({"chrom": contigs, "pos0": positions.astype(int)}).drop_duplicates()
    places = keys(chain.source.numbers(points["chrom"]), points["pos0"].to_numpy())
    found = chain.lift_intervals(places, places + 1)
    return points.iloc[found.rows].assign(
        to_chrom=np.array(list(chain.destination.lengths))[contigs_of(found.starts)],
        to_pos0=positions_of(found.starts),
        strand=np.where(found.is_reversed, "-", "+"),
    )


def as_set(table):
    return set(map(tuple, table.astype(str).to_numpy()))


@pytest.mark.parametrize("name", CHAINS)
def test_lifts_equal_those_of_other_programs(name):
    chain = read_chain(GENOMES / CHAINS[name], Aliases({}))
    expected = pd.read_csv(SHARED / f"reference/genome/lift.{name}.tsv.gz", sep="\t", dtype=str)
    found = hits(chain, expected["chrom"], expected["pos0"])
    assert as_set(found) == as_set(expected.query("to_chrom != '.'"))
    # A lift is kept exactly if the inverse chain has no other source for its destination.
    back = hits(chain.inverse(), found["to_chrom"], found["to_pos0"])
    sources = back.groupby(["chrom", "pos0"]).size()
    is_unique = sources[pd.MultiIndex.from_frame(found[["to_chrom", "to_pos0"]])].to_numpy() == 1
    is_unique &= ~found.duplicated(["chrom", "pos0"], keep=False)
    places = keys(chain.source.numbers(found["chrom"]), found["pos0"].to_numpy())
    lifted, _ = chain.one_to_one(chain.source.lengths).lift(places)
    targets = keys(chain.destination.numbers(found["to_chrom"]), found["to_pos0"].to_numpy())
    assert (lifted == np.where(is_unique, targets, -1)).all()


@pytest.mark.parametrize(
    ("name", "points", "n"),
    [("hg17ToHg18", "testpoints", 10_000), ("hg19ToHg38", "testcoords", 211_809)],
)
def test_lifts_equal_the_published_test_points(name, points, n):
    chain = read_chain(GENOMES / f"chains/{name}.over.chain.gz", Aliases({}))
    path = GENOMES / f"chains/{name}.{points}.txt.gz"
    expected = pd.read_csv(path, sep="\t", dtype=str, names=range(4))
    assert len(expected) == n
    found = hits(chain, expected[0], expected[1]).drop(columns="strand")
    assert as_set(found) == as_set(expected[expected[2] != "-"])


def test_human_genes_in_another_mammal(tmp_path):
    folder, genomes = GENOMES / "cross_species", {}
    for key, name in (("source_genome", "hg38.micro_sample"), ("reference", "q2bit_micro_sample")):
        with (folder / f"{name}.2bit").open("rb") as stream:
            records = [f">{r.id}\n{r.seq}\n" for r in SeqIO.parse(stream, "twobit")]
        genomes[key] = written(tmp_path, f"{key}.fa", "".join(records))
    genes = (folder / "annot_micro_sample.bed").read_text().splitlines(keepends=True)[:3]
    # The second chain aligns part of a gene to another scaffold, which makes it ambiguous.
    best = "chain" + (folder / "align_micro_sample.chain").read_text().split("chain")[1]
    result = adaptrace.population_sites(
        **genomes,
        ancestor=genomes["reference"],
        annotation=written(tmp_path, "genes.bed", "".join(genes)),
        chain=written(tmp_path, "best.chain", best),
        vcf=written(tmp_path, "calls.vcf", tiny.vcf_text([])),
        no_record="reference",
    )
    removed = result.filters.set_index("filter")["sites_removed"]
    # Beside the published 112 codons go a stop codon, and one with 12 bases inserted in it.
    assert removed["not_lifted"] == 3 * (112 + 2)
    assert result.genes[["n_func", "n_neut"]].sum().tolist() == [2362 - 17 - 1, 550 - 12 - 1]


def dbnsfp_rows(path):
    """Each listed base of a codon, read the plain way."""
    rows = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    rows = rows.rename(
        columns={"pos(1-coor)": "pos(1-based)", "fold-degenerate": "codon_degeneracy"}
    )
    rows = rows.assign(contig=rows["#chr"], at=rows["pos(1-based)"].astype(int) - 1)
    return rows.assign(gene=rows["Ensembl_geneid"].str.split(";").str[0])


def bases_of(parts):
    return pd.concat(
        part.transcripts.iloc[part.owner.repeat(3)].assign(
            at=part.positions.ravel(),
            place=np.tile([1, 2, 3], len(part.owner)),
            fold=part.classes.ravel(),
            codon=np.arange(part.classes.size) // 3,
        )
        for part in parts
    )


@pytest.mark.parametrize(
    ("name", "n_codons", "n_split"),
    [("dbNSFP2.3.test", 6619, 46), ("test_data_dbNSFP3.5a_GRCh37", 736, 6)],
)
def test_real_dbnsfp(name, n_codons, n_split):
    path = GENOMES / f"dbnsfp/{name}.txt.gz"
    parts, rows = list(read_dbnsfp(path, None, 1)), dbnsfp_rows(path)
    positions, bases = np.concatenate([part.positions for part in parts]), bases_of(parts)
    assert (len(positions), (abs(np.diff(positions)) > 1).sum()) == (n_codons, n_split)
    assert n_codons > 0.98 * len(rows.query("codonpos == '2'").drop_duplicates(["contig", "at"]))
    both = bases.merge(rows, "left", on=["contig", "at", "gene"])
    # A 4-fold site has no row; every other base has one with its place, strand and class.
    assert both["ref"][both["fold"] == 4].isna().all()
    listed = both[~both["fold"].isin([4, DISPUTED])]
    agrees = (
        (listed["codonpos"] == listed["place"].astype(str))
        & (listed["codon_degeneracy"] == listed["fold"].astype(str))
        & (listed["cds_strand"] == listed["strand"])
    )
    assert agrees.groupby([listed["contig"], listed["codon"], listed["place"]]).any().all()
    codons = both.query("place == 2 and codonpos == '2'").drop_duplicates(["contig", "codon"])
    thirds = bases.query("place == 3")["fold"].isin([4, DISPUTED])
    assert thirds.tolist() == [fold(codon, 2) == 4 for codon in codons["refcodon"]]


def test_real_dbnsfp_on_hg19():
    path = GENOMES / "dbnsfp/test_data_dbNSFP3.5a_GRCh37.txt.gz"
    own, older = (bases_of(read_dbnsfp(path, assembly, 1)) for assembly in (None, "hg19"))
    chain = read_chain(GENOMES / CHAINS["GRCh37ToGRCh38"], Aliases({}))
    assert hits(chain, older["contig"], older["at"])["to_pos0"].tolist() == own["at"].tolist()


@pytest.mark.parametrize("version", ["4.0a", "4.9c"])
@pytest.mark.parametrize(("assembly", "first"), [("hg38", 46543106), ("hg19", 46770245)])
def test_real_dbnsfp_4(tmp_path, version, assembly, first):
    """The excerpts stop after two bases. The next codon's first row settles the 4-fold site."""
    path = GENOMES / f"dbnsfp/test_data_dbNSFP{version}_GRCh38.txt.gz"
    (part,) = read_dbnsfp(path, assembly, 1)
    assert (len(part.owner), part.incomplete) == (0, 2)
    rows = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    following = rows[:1].assign(**{"pos(1-based)": 46543110, "hg19_pos(1-based)": 46770249})
    pd.concat([rows, following]).to_csv(tmp_path / "more.txt", sep="\t", index=False)
    (part,) = read_dbnsfp(tmp_path / "more.txt", assembly, 1)
    assert part.positions.tolist() == [[first, first + 1, first + 2]]
    assert part.classes.tolist() == [[0, 0, 4]]
    assert part.transcripts.iloc[0].dropna().tolist() == ["ENSG00000119729", "RHOQ", "2", "+"]


def test_the_sift_annotators_table_is_told_from_the_database():
    with pytest.raises(UserError, match="covers only observed variants"):
        list(read_sift(GENOMES / "dmel_2L/sift4g_annotations.tsv"))


def test_degenotates_bed_gives_the_sites_of_the_annotation():
    folder = GENOMES / "mkado_example"
    common = {"reference": folder / "reference.fa.gz", "vcf": folder / "ingroup.vcf.gz"}
    common |= {"min_derived_frequency": 0, "reference_mismatch": "drop"}
    bed = SHARED / "reference/genome/mkado_example.degenotate.folds.bed.gz"
    listed = adaptrace.population_sites(**common, degeneracy=bed).sites
    own = adaptrace.population_sites(
        **common, annotation=folder / "annotation.gff3", isoforms="all"
    )
    columns = ["position", "degeneracy", "polymorphic"]
    assert as_set(listed[columns]) > as_set(own.sites[columns])
    # This copy lacks the column of amino acids, so the bases of stop codons stay in it.
    stops = own.filters.set_index("filter").loc["stop_codon", "sites_removed"]
    assert len(listed) - len(own.sites) == 74 < stops


def test_the_remaining_real_files(tmp_path):
    flybase = read_annotation(GENOMES / "annotation/FBgn0031208.gff").transcripts
    assert [(t.gene, t.length) for t in flybase[:2]] == [
        ("FBgn0031208", 855),
        ("FBgn0031208", 1443),
    ]
    with pytest.raises(UserError, match="no CDS rows"):
        read_annotation(GENOMES / "annotation/gencode-v19.gtf")
    ancestor = read_fasta(GENOMES / "ancestral/ancestral_fasta.fa.gz")
    found = [(name, len(letters), letters[:5].tobytes()) for name, _, letters in ancestor]
    assert found == [("3", 300, b"AATTA"), ("4", 1200, b"aAATA")]
    vcf = open_vcf(GENOMES / "vcf_forms/ag1000_pixy_invariant_test.vcf.gz", tmp_path)
    assert (vcf.records, len(vcf.samples)) == ({"X": 894, "1": 894}, 36)
    assert not vcf.lists_invariant_sites


def at_points(folder, contig, length, positions, **keys):
    sites = site_file(folder, {"contig": contig, "position": positions + 1}, {contig: length})
    return site_feature("x", FeatureSource(**keys), sites, None).values


@pytest.mark.parametrize(
    ("name", "contig", "length", "columns"),
    [
        ("genetic_map_GRCh37_chr22.txt.gz", "22", 51_304_566, ["Position(bp)", "Map(cM)"]),
        ("chr20.b37.gmap.gz", "chr20", 63_025_520, ["pos", "cM"]),
    ],
)
def test_real_maps(tmp_path, name, contig, length, columns):
    path, starts = GENOMES / "maps" / name, np.arange(0, length, 1_000_000)
    markers, distance = pd.read_csv(path, sep="\t")[columns].to_numpy().T
    edges = np.append(starts + 1, length + 1).clip(markers[0], markers[-1])
    covered = np.where(np.diff(edges) >= 10_000, np.diff(edges), np.nan)
    expected = 1e6 * np.diff(np.interp(edges, markers, distance)) / covered
    found = at_points(tmp_path, contig, length, starts, genetic_map=path)
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_the_plink_map(tmp_path):
    path = GENOMES / "maps/plink_form.map"
    assert [block.contig for block in read_genetic_map(path)] == ["20"]
    found = at_points(tmp_path, "chr20", 63_025_520, np.array([0, 63_000_000]), genetic_map=path)
    assert found.tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize(
    ("name", "first", "known"),
    [
        ("bx_test", 10_900, {10_916: np.nan, 10_917: 0.0508425}),
        ("gerp", 45_400_000, {45_409_277: -8.37}),
    ],
)
def test_real_bigwigs(tmp_path, name, first, known):
    path = GENOMES / f"tracks/{name}.bw"
    file, positions = pybigtools.open(str(path)), first + np.arange(12_000)
    ((contig, length),) = file.chroms().items()
    expected = np.full(len(positions), np.nan)
    for start, end, value in file.records(contig):
        expected[max(start - first, 0) : max(end - first, 0)] = value
    found = at_points(tmp_path, contig, length, positions, track=path)
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_allclose(
        found[np.array(list(known)) - first], list(known.values()), rtol=1e-6
    )


def test_the_human_example_rebuilds_the_prepared_table_and_its_fit():
    by_checksum = {sha256_of(path): path for path in (SHARED / "data/mk/human").iterdir()}

    def located(value):
        if not isinstance(value, dict):
            return value
        if "dataset" in value:
            return by_checksum[registry()[value["dataset"]].downloads[0].sha256]
        return {key: located(item) for key, item in value.items()}

    inputs = located(
        read_config(ROOT / "config/examples/human.yaml")["analyses"]["human"]["inputs"]
    )
    options = {"models": "multiple", "neutral_rates": "shared"}
    result = adaptrace.mk_regression(
        counts=inputs["counts"],
        feature_sources=inputs["features"],
        features=["expression", "tau", "degree", "virus_interacting"],
        **options,
    )
    path, features = GENE_TABLES["human"]
    expected = pd.read_csv(path, sep="\t", index_col="gene")
    genes = result.genes.set_index("gene").query("status == 'ok'")
    assert genes.index.equals(expected.index)
    np.testing.assert_array_equal(genes[tiny.COUNTS], expected[tiny.COUNTS])
    np.testing.assert_array_equal(genes[["degree", "virus_interacting"]], expected[["ppi", "vip"]])
    np.testing.assert_allclose(np.log(genes["expression"]), expected["log_expr"], atol=6e-7)
    np.testing.assert_allclose(genes["tau"], expected["tau"], atol=6e-7)
    prepared = adaptrace.mk_regression(counts=path, features=features, transform="none", **options)
    assert result.fits["lnL"][0] == pytest.approx(prepared.fits["lnL"][0], abs=0.01)
    peaks = pd.read_csv(SHARED / "reference/mk/real_local_maxima.tsv", sep="\t", index_col=0)
    best = peaks.loc["human_multiple"].iloc[0, 0]
    assert result.fits["lnL"][0] == pytest.approx(best, abs=0.01)
