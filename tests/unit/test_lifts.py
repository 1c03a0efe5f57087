"""Chains against a base-by-base twin, and interval operations against bedtools."""

import io
import shutil
import subprocess
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adaptrace import UserError
from adaptrace.features.settings import FeatureSource
from adaptrace.features.sites import site_feature
from adaptrace.formats.chains import read_chain
from adaptrace.genetics.contigs import Aliases
from adaptrace.genetics.intervals import (
    Intervals,
    contigs_of,
    keys,
    overlaps,
    positions_of,
    split_at_windows,
)
from tests.unit.lift_data import base_pairs, chain_text, every_base, lines, written

SOURCES, DESTINATIONS = {"a": 60, "b": 70}, {"x": 65, "y": 80}
BLOCK = st.tuples(
    st.sampled_from("ab"),
    st.integers(0, 40),
    st.integers(1, 20),
    st.sampled_from("xy"),
    st.integers(0, 40),
    st.sampled_from("+-"),
)


def places_of(assembly, places):
    names = list(assembly.lengths)
    return list(zip([names[n] for n in contigs_of(places)], positions_of(places), strict=True))


@settings(max_examples=150)
@given(st.lists(BLOCK, min_size=1, max_size=6), st.sampled_from(["a", "ab"]), st.randoms())
def test_lifts_are_those_of_single_bases(tmp_path_factory, blocks, used, random):
    text = chain_text(blocks, SOURCES, DESTINATIONS)
    chain = read_chain(written(tmp_path_factory.getbasetemp(), "x.chain", text), Aliases({}))
    bases = [(name, at) for name, size in chain.source.lengths.items() for at in range(size)]
    random.shuffle(bases)
    places = keys(chain.source.numbers(name for name, _ in bases), [at for _, at in bases])
    hits = chain.lift_intervals(places, places + 1)
    strands = np.where(hits.is_reversed, "-", "+")
    found = zip(hits.rows, places_of(chain.destination, hits.starts), strands, strict=True)
    assert sorted((bases[row], *rest) for row, *rest in found) == sorted(base_pairs(blocks))

    pairs = [pair for pair in base_pairs(blocks) if pair[0][0] in used]
    uses = Counter(base for pair in pairs for base in pair[:2])
    lifted, is_reversed = chain.one_to_one(used).lift(places)
    rows = np.flatnonzero(lifted >= 0)
    strands = np.where(is_reversed[rows], "-", "+")
    found = zip(rows, places_of(chain.destination, lifted[rows]), strands, strict=True)
    expected = [pair for pair in pairs if uses[pair[0]] == uses[pair[1]] == 1]
    assert sorted((bases[row], *rest) for row, *rest in found) == sorted(expected)


GAPPED = "# a comment\nchain 9 a 60 + 5 20 x 65 - 10 24 1\n4\t3\t2\n8\n"


@pytest.mark.parametrize("text", [GAPPED, GAPPED.replace("\t", " ").replace("\n", "\r\n")])
def test_gaps_on_the_minus_strand(tmp_path, text):
    chain = read_chain(written(tmp_path, "x.chain", text), Aliases({}))
    lifted, _ = chain.lift(np.array([4, 5, 8, 9, 11, 12, 19, 20]))
    assert lifted.tolist() == [-1, 54, 51, -1, -1, 48, 41, -1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">c1\nACGT\n", "not a chain file"),
        (GAPPED.removesuffix("8\n"), "line 2.*does not end with"),
        (GAPPED.replace("\n8", "\n7"), "line 2.*do not span"),
        (GAPPED + "\nchain 9 a 60 +\n", "line 6.*not a header"),
        (GAPPED + GAPPED.replace("a 60", "a 61"), "another length"),
    ],
)
def test_broken_chains_are_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read_chain(written(tmp_path, "x.chain", text), Aliases({}))


LENGTHS = {"0": 3000, "1": 2000}


@pytest.fixture
def bedtools(tmp_path):
    if not shutil.which("bedtools"):
        pytest.skip("needs bedtools on the path")
    written(tmp_path, "genome", lines(LENGTHS.items()))

    def run(words):
        done = subprocess.run(
            ["bedtools", *words.split()], cwd=tmp_path, capture_output=True, check=True, text=True
        )
        written(tmp_path, "last.bed", done.stdout)
        return pd.read_csv(io.StringIO(done.stdout), sep="\t", header=None, na_values=".")

    return run


def random_bed(folder, name, seed):
    """Sorted intervals as keys. The fourth column is the row, and the fifth a value."""
    rng = np.random.default_rng(seed)
    starts = np.sort(keys(rng.integers(0, 2, 120), rng.integers(0, 1900, 120)))
    ends = starts + rng.choice([1, 2, 10, 30, 100], 120)
    rows = contigs_of(starts), positions_of(starts), positions_of(ends), range(120), rng.random(120)
    written(folder, name, lines(zip(*rows, strict=True)))
    return starts, ends


def as_keys(rows):
    return [keys(rows[0].to_numpy(), rows[edge].to_numpy()).tolist() for edge in (1, 2)]


@pytest.mark.parametrize("seed", range(3))
def test_interval_operations_equal_bedtools(tmp_path, bedtools, seed):
    a, b = random_bed(tmp_path, "a.bed", seed), random_bed(tmp_path, "b.bed", seed + 10)
    merged = Intervals.merged(*a)
    assert as_keys(bedtools("merge -i a.bed")) == np.array(merged).tolist()
    assert as_keys(bedtools("merge -d 7 -i a.bed")) == np.array(Intervals.merged(*a, 7)).tolist()

    pairs = bedtools("intersect -wa -wb -a a.bed -b b.bed")
    assert sorted(zip(pairs[3], pairs[8], strict=True)) == list(zip(*overlaps(*a, *b), strict=True))

    depth = bedtools("genomecov -d -i a.bed -g genome")
    places = keys(depth[0].to_numpy(), depth[1].to_numpy() - 1)
    assert (merged.holds(places) == (depth[2] > 0)).all()
    assert (merged.complement().holds(places) == (depth[2] == 0)).all()
    assert (Intervals.shared(*a).holds(places) == (depth[2] > 1)).all()
    assert (
        Intervals.merged(*b).covered_by(merged) == merged.holds(Intervals.merged(*b).positions())
    ).all()

    covered = bedtools("coverage -a b.bed -b a.bed")[6]
    assert (merged.rank(b[1]) - merged.rank(b[0]) == covered).all()

    bedtools("makewindows -g genome -w 70")
    parts = bedtools("intersect -a a.bed -b last.bed").sort_values([3, 1])
    assert [parts[3].tolist(), *as_keys(parts)] == np.array(split_at_windows(*a, 70)).tolist()


def test_tracks_at_sites_and_in_windows_equal_bedtools(tmp_path, bedtools):
    random_bed(tmp_path, "a.bed", 5)
    sites = every_base(tmp_path, LENGTHS)

    def feature(**options):
        source = FeatureSource(track=tmp_path / "a.bed", column=5, **options)
        return site_feature("x", source, sites, None).values

    bedtools("makewindows -g genome -w 1")
    expected = bedtools("map -a last.bed -b a.bed -c 5 -o mean")[3]
    np.testing.assert_allclose(feature(), expected, rtol=1e-6)
    bedtools("makewindows -g genome -w 250")
    pairs = bedtools("intersect -wao -a last.bed -b a.bed")
    sums = pairs.assign(total=pairs[7] * pairs[8]).groupby([0, 1])[["total", 8]].sum()
    expected = (sums["total"] / sums[8]).repeat(250)
    np.testing.assert_allclose(feature(window_kb=0.25), expected, rtol=1e-6)
