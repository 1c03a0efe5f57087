"""Features of sites from maps, neutral regions, tracks and residues, and regressions on them."""

import math

import numpy as np
import pandas as pd
import pybigtools
import pytest

import adaptrace
from adaptrace import UserError
from adaptrace.features.settings import FeatureSource
from adaptrace.features.sites import site_feature
from tests.unit.lift_data import chain_text, every_base, lines, written
from tests.unit.mk_data import slopes
from tests.unit.site_data import regression, simulated_sites
from tests.unit.tiny import cds

NAN = math.nan
FILES = ("genetic_map", "neutral_regions", "reference", "ancestor", "track", "residues")


def feature(folder, size, **keys):
    """The feature at every base of a contig 'chr1'."""
    files = {
        key: written(folder, f"{key}_chr1.txt", keys[key])
        for key in (*FILES, "annotation", "chain")
        if isinstance(keys.get(key), str)
    }
    sites = every_base(folder, {"chr1": size})
    return site_feature("x", FeatureSource(**keys | files), sites, None)


def values(folder, size, **keys):
    return pytest.approx(feature(folder, size, **keys).values.tolist(), nan_ok=True, rel=1e-6)


# 2 cM/Mb over 500 bases, then 8 over 1,500: a plain mean of the rows would give 5 in window one.
MARKERS = [(251, 2, 0.0), (751, 8, 0.001), (2251, 0, 0.013)]
MAPS = {
    "HapMap": "Chromosome\tPosition(bp)\tRate(cM/Mb)\tMap(cM)\n"
    + lines(("chr1", *m) for m in MARKERS),
    "IMPUTE": "position COMBINED_rate(cM/Mb) Genetic_Map(cM)\n" + lines(MARKERS, " "),
    "PLINK": lines((1, "rs1", cm, at) for at, _, cm in MARKERS),
    "PLINK from R": lines((1, "rs1", cm, f"{at:.3e}") for at, _, cm in MARKERS),
    "SHAPEIT 2": "pposition rrate gposition\n" + lines(MARKERS, " "),
    "SHAPEIT": "pos\tchr\tcM\n" + lines((at, 1, cm) for at, _, cm in MARKERS),
    "panMap": "Position(bp)\tRate(4Ner/kb)\tMap(4Ner)\tFiltered\n"
    + lines((at, rate, 1000 * cm, 0) for at, rate, cm in MARKERS),
    "LDhat": "Position(kb)\t4Ner/kb\n" + lines((at / 1000, rate) for at, rate, _ in MARKERS),
}


@pytest.mark.parametrize("form", MAPS)
def test_a_window_has_the_rate_of_the_cumulative_map(tmp_path, form):
    rates = feature(tmp_path, 4000, genetic_map=MAPS[form], window_kb=1).values
    np.testing.assert_allclose(rates, np.repeat([4, 8, 8, NAN], 1000), rtol=1e-6)


@pytest.mark.parametrize("name", ["chimp_Mar1_chr2a-cleaned.txt", "chromosome_maps.chr2a.txt"])
def test_a_map_takes_its_chromosome_from_its_name(tmp_path, name):
    source = FeatureSource(genetic_map=written(tmp_path, name, MAPS["panMap"]), window_kb=1)
    assert site_feature("x", source, every_base(tmp_path, {"chr2A": 3000}), None).values[0] == 4


def test_filtered_intervals_are_missing(tmp_path):
    text = MAPS["panMap"].replace("1.0\t0", "1.0\t1")
    rates = feature(tmp_path, 3000, genetic_map=text, window_kb=1).values
    np.testing.assert_allclose(rates[::1000], [2, NAN, NAN])


def test_a_map_is_lifted_with_its_rates(tmp_path):
    chain = chain_text([("1", 0, 2000, "chr1", 0, "-")], {"1": 5000}, {"chr1": 3000})
    found = feature(tmp_path, 3000, genetic_map=MAPS["PLINK"], window_kb=1, chain=chain)
    np.testing.assert_allclose(found.values[::1000], [8, 4, NAN], rtol=1e-6)
    assert found.join[:4] == ("bases", 2000, 250, 0)


def test_mutation_rate_counts_only_neutral_bases_with_a_sure_ancestor(tmp_path):
    keys = {
        "neutral_regions": "1\t0\t4\n1\t2\t5\n1\t8\t16\n",
        "reference": ">chr1\nAAAAAAAAAA" + "AAAAAAAAAA" + "AAAAA\n",
        "ancestor": ">ANCESTOR_for_chromosome:X:1:1:25:1\nCAAAACCCAc" + "C.NAAACCCC" + "CCCCC\n",
        "window_kb": 0.01,
    }
    assert values(tmp_path, 25, **keys) == [1000 / 6] * 10 + [250] * 10 + [NAN] * 5
    rates = feature(tmp_path, 25, **keys, ancestor_lower_case="soft_masking").values
    assert rates[0] == pytest.approx(2000 / 7)


ROWS = [("chr1", 1, 3, -0.5), ("chr1", 4, 5, 0.0), ("chr1", 5, 6, 2.25)]
SCORES = [NAN, -0.5, -0.5, NAN, 0, 2.25, NAN]


def bigwig(folder, rows, lengths):
    pybigtools.open(str(folder / "x.bw"), "w").write(lengths, iter(rows))
    return folder / "x.bw"


@pytest.mark.parametrize(
    "text",
    [
        "track type=bedGraph\n#bedGraph section\n" + lines(ROWS) + "chr1\t6\t7\tNA\n",
        "chr1\t0\t1\t\n" + lines(ROWS),
        lines(ROWS[::-1], " ").replace("chr", "").replace("\n", "\r\n"),
        "chrom;start;end;value\n" + lines(ROWS, ";").replace(".", ",") + ";;;\n",
        lines((*row[:3], "a name", row[3], "+") for row in ROWS),
        None,
    ],
)
def test_absent_values_of_a_track_are_missing(tmp_path, text):
    assert values(tmp_path, 7, track=text or bigwig(tmp_path, ROWS, {"chr1": 7})) == SCORES


@pytest.mark.parametrize("name", [(), ("window",)])
def test_a_track_that_starts_with_a_long_gap_still_has_values(tmp_path, name):
    text = lines([("chr1", 0, 1, *name, ".")] * 1100 + [("chr1", 1, 2, *name, 0.5)])
    assert values(tmp_path, 3, track=text) == [NAN, 0.5, NAN]


def test_what_a_track_lists_as_missing_is_never_zero(tmp_path):
    text = "chr1\t0\t2\tNA\nchr1\t1\t3\t0.5\n"
    assert values(tmp_path, 4, track=text, unlisted="zero") == [NAN, 0.5, 0.5, 0]
    assert values(tmp_path, 4, track=text, window_kb=0.004) == [0.5] * 4


def test_zeros_for_a_whole_contig_get_a_caution(tmp_path):
    track = written(tmp_path, "x.bed", "chr1\t0\t2\nNC_2\t0\t2\n")
    sites = every_base(tmp_path, {"chr1": 4, "chr2": 4})
    found = site_feature("x", FeatureSource(track=track, unlisted="zero"), sites, None)
    assert "lists nothing on chr2," in found.join.caution


def test_regions_mark_sites_and_unaligned_sites_stay_unknown(tmp_path):
    chain = chain_text([("s", 0, 4, "chr1", 1, "+")], {"s": 9}, {"chr1": 6})
    keys = {"track": "s\t1\t3\n", "unlisted": "zero", "chain": chain}
    assert values(tmp_path, 6, **keys) == [NAN, 0, 1, 1, 0, NAN]


@pytest.mark.parametrize("is_bigwig", [False, True])
def test_a_track_is_lifted_one_to_one(tmp_path, is_bigwig):
    rows = [("s", at, at + 1, float(at)) for at in range(9)]
    blocks = [("s", 0, 5, "chr1", 1, "-"), ("s", 7, 2, "chr1", 5, "+")]
    keys = {
        "track": bigwig(tmp_path, rows, {"s": 9}) if is_bigwig else lines(rows),
        "chain": chain_text(blocks, {"s": 9}, {"chr1": 7}),
    }
    assert values(tmp_path, 7, **keys) == [NAN, 4, 3, 2, 1, NAN, 8]
    assert values(tmp_path, 7, **keys, window_kb=0.004) == [3] * 4 + [4.5] * 3


def exons(strand, pieces, phase=0):
    attributes = 'gene_id "g"; transcript_id "t";'
    return "".join(cds(*piece, strand, phase, attributes, "chr1") for piece in pieces)


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        (exons("+", [(2, 5), (8, 12)]), [NAN, 1, 1, 1, 2, NAN, NAN, 2, 2, NAN, NAN, NAN]),
        (exons("-", [(2, 5), (8, 12)]), [NAN, NAN, NAN, NAN, 2, NAN, NAN, 2, 2, 1, 1, 1]),
        (exons("+", [(2, 8)], 1), [NAN, 1, 2, 2, 2, *[NAN] * 7]),
    ],
)
@pytest.mark.parametrize("name", "tg")
def test_a_residue_gives_its_value_to_its_codon(tmp_path, annotation, expected, name):
    table = lines([("id", "Position", "rsa"), (name, 1, 1), (name, 2, 2), (name, 3, "NA")])
    assert values(tmp_path, 12, residues=table, annotation=annotation) == expected


def test_residues_that_do_not_lift_are_counted(tmp_path):
    keys = {
        "residues": lines([("id", "residue", "rsa"), *(("t", n, n) for n in (1, 2, 3))]),
        "annotation": exons("+", [(1, 9)]),
        "chain": chain_text([("chr1", 0, 3, "chr1", 0, "+")], {"chr1": 20}, {"chr1": 9}),
    }
    assert feature(tmp_path, 9, **keys).join[:4] == ("residues", 3, 2, 0)


FORWARD = chain_text([("1", 0, 10, "chr1", 0, "+")], {"1": 500}, {"chr1": 3000})
BACKWARD = chain_text([("chr1", 0, 10, "1", 0, "+")], {"chr1": 3000}, {"1": 500})
HAPMAP = MAPS["HapMap"].splitlines(keepends=True)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"genetic_map": "".join(HAPMAP[i] for i in (0, 2, 1, 3))},
            r"(?s)not sorted.*line 2: chr1 751.*line 3: chr1 251",
        ),
        ({"genetic_map": MAPS["PLINK"].replace("0.013", "0.0005")}, "not sorted: column 3"),
        ({"genetic_map": "1\trs1\t0\t5\n1\trs2\t0\t9\n"}, "no genetic distance"),
        ({"genetic_map": "".join(HAPMAP[1:])}, "not a genetic map of a known form"),
        ({"genetic_map": MAPS["PLINK"], "chain": BACKWARD}, "wrong direction"),
        ({"genetic_map": MAPS["PLINK"], "chain": FORWARD}, r"(?s)beyond.*up to 751.*500 bases"),
        ({"track": "NC_1\t0\t5\t1\n"}, r"(?s)share no contig.*NC_1.*chr1 \(3,000 bases\)"),
        ({"track": lines(ROWS) + "chr1\t7\t8\thigh\n"}, "'high' where a number"),
        ({"track": "chr1\tNA\t1\t5\n" + lines(ROWS)}, "line 1"),
        ({"track": "chr1\t1\t1\t0.5\nchr1\t2\t2\t1\n"}, "cover no base, such as chr1 1 1"),
        ({"track": lines(ROWS) + "chr1\t7"}, "line 4"),
        ({"track": "chr1\t0\t5\t1\t2\n"}, "`column: 4` or `column: 5`"),
        (
            {"residues": "id\tresidue\tx\nt\t9\t1\n", "annotation": exons("+", [(1, 9)])},
            "longer than their CDS",
        ),
        (
            {"residues": "id\tresidue\tx\nP53\t1\t1\n", "annotation": exons("+", [(1, 9)])},
            r"(?s)transcripts of.*t, g.*P53",
        ),
    ],
)
def test_bad_files_are_named(tmp_path, keys, message):
    with pytest.raises(UserError, match=message):
        feature(tmp_path, 3000, **keys)


def test_a_bigwig_of_another_assembly_or_cut_short(tmp_path):
    path = bigwig(tmp_path, ROWS, {"chr1": 8})
    with pytest.raises(UserError, match=r"(?s)another assembly.*8 bases.*7 bases"):
        feature(tmp_path, 7, track=path)
    for size in (40, 330, 400):
        cut = tmp_path / "cut.bw"
        cut.write_bytes(path.read_bytes()[:size])
        with pytest.raises(UserError, match="truncated or damaged"):
            feature(tmp_path, 8, track=cut)


def test_slopes_planted_on_sites_and_windows_are_recovered(tmp_path):
    _, sources = simulated_sites(tmp_path, 1)
    result = regression(tmp_path, sources)
    found = slopes(result).loc[["score", "level", "region"]]
    assert (abs(found["estimate"] - [0.6, 0.3, 0]) < 3 * found["se"]).all()
    assert found["verdict"].tolist() == ["established", "established", "not_established"]
    neutral = slopes(result, block="d_neut")
    assert "score" not in neutral.index
    assert abs(neutral.loc["region", "estimate"] - 0.3) < 3 * neutral.loc["region", "se"]


def test_features_of_sites_fit_as_the_original_programs_files(tmp_path):
    sites, sources = simulated_sites(tmp_path, 2, n_genes=60)
    rows = sources["score"]["track"].read_text().splitlines(keepends=True)
    sources["score"]["track"].write_text("".join(rows[50:]))
    sources |= {"both": {"interaction": ["score", "level"]}}
    options = {"neutral_rates": "shared", "predict_sites": True, "features": "score,level,both"}
    result = regression(tmp_path, sources, **options)

    labels = ["divergent", "polymorphic"]
    functional = sites.query("degeneracy == 0 and position > 1500")
    expected = adaptrace.mk_regression(
        functional=functional[[*labels, "score", "level"]] * 1,
        neutral=sites.query("degeneracy == 4 and position > 1000")[labels] * 1,
        feature_sources={"both": sources["both"]},
        **options | {"models": "multiple", "standardize": False},
    )
    np.testing.assert_allclose(result.fits["lnL"], expected.fits["lnL"], rtol=1e-10)
    assert result.sites["omega_a"][:1125].isna().all()
    np.testing.assert_allclose(result.sites["omega_a"][1125:], expected.sites["omega_a"], rtol=1e-4)
    genes = result.genes.set_index("gene")
    assert genes["status"][:2].tolist() == ["missing_feature:score", "ok"]
    assert genes.loc["g1", ["n_func", "n_neut"]].tolist() == [375, 250]
    means = result.sites.groupby("gene", observed=True)["omega_a"].mean()
    np.testing.assert_allclose(genes["omega_a"], means[genes.index], rtol=1e-6)
    scores = functional.groupby("gene", observed=True)["score"].mean().reindex(genes.index)
    np.testing.assert_allclose(genes["score"], scores, rtol=1e-6)
    covered = result.coverage.set_index("feature").loc["score"]
    assert covered[["genes_covered", "n_func", "func_covered"]].tolist() == [59, 45_000, 43_875]


def test_a_track_that_is_level_within_genes_fits_as_a_table(tmp_path):
    _, sources = simulated_sites(tmp_path, 3, n_genes=60, slope=0)
    rows = [("1", 1000 * n, 1000 * n + 1000, v) for n, v in enumerate(sources["level"])]
    track = {"track": written(tmp_path, "level.bg", lines(rows)), "at_neutral_sites": True}
    by_site, by_gene = (regression(tmp_path, {"level": x}) for x in (track, sources["level"]))
    pd.testing.assert_frame_equal(by_site.coefficients, by_gene.coefficients, rtol=1e-6)
    pd.testing.assert_frame_equal(by_site.pooled, by_gene.pooled)
