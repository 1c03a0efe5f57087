"""gammaMap against the original program and an independent implementation."""

import numpy as np
import pytest
from Bio import SeqIO

import adaptrace
from adaptrace.gamma.analysis import read_study
from adaptrace.gamma.settings import Inputs, Settings
from tests.gammamap_cases import DATA, MOSQUITOES, one_locus, reference
from tests.unit.gammamap_kernels import locus_log_likelihood, tables
from tests.unit.gammamap_twin import GAMMAS, TRIPLETS, Twin, counts_of
from tests.verification.gammamap_ranks import uniformity

SOURCES = ("oracle", "gammamap")


@pytest.fixture(scope="module")
def known(shared):
    return reference("parameters", index_col=0)


def log_likelihood(counts, roots, row, p, **options):
    places, dfe = [TRIPLETS.index(root) for root in roots], row.filter(like="lambda").to_numpy()
    return locus_log_likelihood(
        counts, places, row["theta"], row["kappa"], row["T"], dfe / dfe.sum(), p, **options
    )


def test_samples(shared):
    table = reference("tip_loglik")
    assert len(table) == 42
    for row in table.to_dict("records"):
        values = tables(counts_of(row["counts"]), row["theta"], row["kappa"])[1][0]
        ours = np.log(values[TRIPLETS.index(row["ancestor"]), GAMMAS.index(row["gamma"])])
        for source in SOURCES:
            assert ours == pytest.approx(row[f"loglik_{source}"], abs=1e-8), row


def test_mutation_rates_given_the_ancestor(shared):
    """Without selection, one copy of a codon has the chance of its rate over 1 + all rates."""
    for row in reference("pim_rates").to_dict("records"):
        counts = counts_of(f"{row['allele']}:1;{row['ancestor']}:1")
        values = tables(counts, row["theta"], row["kappa"])[1]
        other, own = values[:, TRIPLETS.index(row["ancestor"]), GAMMAS.index(0)]
        ours = other / own * (1 + 1e-6) if row["allele"] != row["ancestor"] else 1e-6
        for source in SOURCES:
            assert ours == pytest.approx(row[f"rate_{source}"], rel=1e-8, abs=0), row


def test_transitions(shared):
    for row in reference("transition").to_dict("records"):
        moves = tables(counts_of("AAA:1"), row["theta"], row["kappa"], row["T"])[0]
        ours = moves[
            TRIPLETS.index(row["from"]), TRIPLETS.index(row["to"]), GAMMAS.index(row["gamma"])
        ]
        for source in SOURCES:
            assert ours == pytest.approx(row[f"p_{source}"], abs=1e-13), row


def test_one_codon_in_three_species(known):
    sense = Twin(0.1, 2).places
    for row in reference("three_species_codon").to_dict("records"):
        roots = np.full(61, 1 / 61)
        for name, own in known.iterrows():
            moves, samples = tables(counts_of(row[f"counts_{name}"]), *own[["theta", "kappa", "T"]])
            roots *= (moves * samples).sum(axis=1)[sense, GAMMAS.index(row[f"gamma_{name}"])]
        for source in SOURCES:
            assert np.log(roots.sum()) == pytest.approx(row[f"loglik_{source}"], abs=1e-8)
        assert TRIPLETS[sense[roots.argmax()]] == row["best_root"]
        assert roots.max() / roots.sum() == pytest.approx(row["best_root_prob_oracle"], abs=1e-8)


def test_six_codons(known):
    for row in reference("hmm_short").to_dict("records"):
        ours = log_likelihood(
            counts_of(row["counts"]), row["roots"].split(";"), known.loc["mel"], row["p"]
        )
        for source in SOURCES:
            assert ours == pytest.approx(row[f"loglik_{source}"], abs=1e-8)


def test_whole_loci(known):
    study = read_study(
        Inputs(alignments=DATA / "drosophila_x"), Settings(lineages=list(known.index)), 1
    )
    assert study.loci == ["exon.15A3_CG32568", "exon.9F2_CG1691"]
    for row in reference("hmm_loci").to_dict("records"):
        first = str(
            next(SeqIO.parse(DATA / f"drosophila_x/exon.{row['locus']}.sim.fa", "fasta")).seq
        )
        roots = [first[place : place + 3] for place in range(0, len(first), 3)]
        locus, own = study.loci.index(f"exon.{row['locus']}"), known.loc[row["lineage"]]
        counts = study.counts[
            known.index.get_loc(row["lineage"]), slice(*study.starts[locus : locus + 2])
        ]
        ours = log_likelihood(counts, roots, own, own["p"])
        for source in SOURCES:
            assert ours == pytest.approx(row[f"loglik_{source}"], abs=1e-7)
        assert log_likelihood(counts, roots, own, own["p"], tabulated=True) == pytest.approx(
            ours, abs=1e-3
        )


def test_the_posterior_of_cg32568(known):
    found = adaptrace.gammamap(**one_locus())
    assert found.converged
    for row in reference("posterior_CG32568_params").to_dict("records"):
        _, key, name = row["parameter"].split("_")
        draws = np.log(found.draws[key][:, :, known.index.get_loc(name)])
        for source in ("gammamap", "prototype"):
            error = np.hypot(row[f"mcse_{source}"], draws.std() / np.sqrt(400))
            assert draws.mean() == pytest.approx(row[f"mean_{source}"], abs=4 * error)
        assert draws.std() == pytest.approx(row["sd_prototype"], rel=0.15)
    theirs = reference("posterior_CG32568_sites")
    for name, own in found.sites.groupby("lineage"):
        for source in ("gammamap", "prototype"):
            errors = (
                own["p_positive"].to_numpy() - theirs[f"pr_positive_{name}_{source}"].to_numpy()
            )
            assert np.sqrt(np.mean(errors**2)) < 0.03
            assert np.abs(errors).max() < 0.15


@pytest.mark.parametrize(
    ("name", "loci", "sequences", "stops"),
    [("anopheles_3sp", 11, [12, 12, 3], 0), ("anopheles_2sp", 75, [120, 100], 50)],
)
def test_the_mosquitoes_are_read(shared, name, loci, sequences, stops):
    study = read_study(Inputs(alignments=DATA / name), Settings(lineages=MOSQUITOES[name]), 1)
    assert len(study.loci) == loci
    assert study.counts.sum(axis=2).max(axis=1).tolist() == sequences
    # A further 220 stops are followed only by gaps, and so end their sequences.
    assert study.given["stops_masked"].sum() == stops


@pytest.mark.parametrize("n_lineages", [2, 3, 4])
def test_the_truth_ranks_uniformly(n_lineages):
    table = uniformity(n_lineages, 25)
    assert table["p_mean"].min() > 0.01 / len(table)
    assert table["in_90"].mean() == pytest.approx(0.9, abs=0.04)
