"""Aligning and masking, against plain twins and simulated truth."""

from itertools import product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from adaptrace.demo.fish_genes import mutated, random_codons
from adaptrace.orthologs import masking
from adaptrace.orthologs.align import Member, align_group, aligned_codons
from adaptrace.orthologs.cds import NO_CODON
from adaptrace.orthologs.settings import Settings

SEEDS = st.integers(0, 10_000)


def by_enumeration(odds):
    """The chance that each place is foreign, summed over every path."""
    paths = np.array(list(product([False, True], repeat=len(odds))))
    ends = np.where(paths[:, [0, -1]], masking.FOREIGN_END, 1 - masking.FOREIGN_END).prod(axis=1)
    steps = np.where(paths[:, 1:] != paths[:, :-1], masking.SWITCH, 1 - masking.SWITCH)
    weights = ends * steps.prod(axis=1) * np.where(paths, 1, odds).prod(axis=1)
    return weights @ paths / weights.sum()


@settings(max_examples=30)
@given(SEEDS)
def test_masking_equals_its_plain_twin(seed):
    rng = np.random.default_rng(seed)
    codons = np.where(
        rng.random((6, 9)) < 0.7, rng.integers(64, size=9), rng.integers(65, size=(6, 9))
    )
    codons = np.where(rng.random((6, 9)) < 0.15, masking.GAP, codons).astype(np.uint8)
    table, is_inserted = masking.log_odds(1), masking.insertions(codons)
    for row, flags in enumerate(masking.unreliable(codons, 1)):
        odds = []
        for column, own in enumerate(codons[row]):
            others = [other for other in np.delete(codons[:, column], row) if other < NO_CODON]
            score = np.mean([table[own, other] for other in others] or [0])
            odds.append(np.exp(-20 if (own != masking.GAP) == is_inserted[column] else score))
        expected = (by_enumeration(np.array(odds)) > masking.DOUBT) & (codons[row] != masking.GAP)
        np.testing.assert_array_equal(flags, expected)


def relatives(rng, n=8):
    root = random_codons(120, rng)
    return [mutated(root, 0.03, rng) for _ in range(n)]


def with_indels(seed):
    rng = np.random.default_rng(seed)
    return [
        np.vstack(
            [own[: (cut := rng.integers(110))], random_codons(rng.integers(9), rng), own[cut + 4 :]]
        )
        for own in relatives(rng, rng.integers(4, 9))
    ]


def test_an_alignment_does_not_depend_on_those_made_before():
    groups = [[own.tobytes() for own in with_indels(seed)] for seed in range(100, 190)]
    forwards = [aligned_codons(own, 1).tobytes() for own in groups]
    assert forwards[::-1] == [aligned_codons(own, 1).tobytes() for own in groups[::-1]]


@settings(max_examples=25)
@given(SEEDS)
def test_an_alignment_holds_each_cds_but_for_the_listed_stretches(seed):
    genes = with_indels(seed)
    members = [Member(n, f"s{n}", "t", "ok", own.tobytes()) for n, own in enumerate(genes)]
    group = align_group("g", members, Settings())
    assert group.fasta == align_group("g", members[::-1], Settings()).fasta
    for row, first, last in group.masked:
        genes[row][first - 1 : last] = ord("N")
    lines = group.fasta.splitlines()[1::2]
    assert [line.replace("-", "") for line in lines] == [own.tobytes().decode() for own in genes]
    assert {len(line) for line in lines} == {3 * group.columns}
    assert all(line.replace("---", "").count("-") == 0 for line in lines)


def test_a_shared_wrong_exon_is_masked_and_scattered_changes_stay():
    rng = np.random.default_rng(4)
    genes = relatives(rng)
    genes[0][40:60] = genes[1][40:60] = random_codons(20, rng)
    genes[2][10:110:10] = random_codons(10, rng)
    codons = aligned_codons([own.tobytes() for own in genes], 1)
    flags = masking.unreliable(codons, 1)
    masked = [own[row != masking.GAP] for own, row in zip(flags, codons, strict=True)]
    assert masked[0][41:59].all()
    assert masked[1][41:59].all()
    assert not masked[2][10:110:10].any()
    assert np.mean(masked[2:]) < 0.02
