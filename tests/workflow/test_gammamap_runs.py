"""gammaMap as users run it."""

import pandas as pd

from tests.workflow.runner import adaptrace, write_config


def test_the_command_says_when_its_budget_ends_and_goes_on_from_there(tmp_path):
    (tmp_path / "loci").mkdir()
    sequences = {
        "a$1": "ATGAAACTG",
        "a$2": "ATGAAGCTG",
        "B 1": "ATGGAACTG",
        "c": "ATGGAACTA",
        "d": "ATGGATCTA",
    }
    (tmp_path / "loci/007.fa").write_text("".join(f">{n}\n{s}\n" for n, s in sequences.items()))
    (tmp_path / "tree.nwk").write_text("((NA,1),(c,d));")
    words = [
        "gammamap",
        "--alignments",
        "loci",
        "--tree",
        "tree.nwk",
        "--chains",
        2,
        "--warmup",
        20,
    ]
    words += ["--priors", "kappa=[2, 3]", "--lineages", "NA=a$", "1=b", "c=c"]
    assert "belong to no lineage" in adaptrace(*words, "d=dd", cwd=tmp_path, fails=True)
    assert "NOT CONVERGED" in adaptrace(*words, "d=d", "--max-sweeps", 10, cwd=tmp_path)
    assert "Going on from" in adaptrace(*words, "d=d", "--max-sweeps", 20, cwd=tmp_path)
    sites = pd.read_csv(
        tmp_path / "results/gammamap/sites.tsv", sep="\t", dtype=str, na_filter=False
    )
    assert set(sites["locus"]) == {"007"}
    assert len(sites) == 5 * 3


def test_codon_counts_are_made_only_for_an_analysis_that_reads_them(tmp_path, raw_files):
    files = {key: str(path) for key, path in raw_files.items()}
    analyses = {"sites": {"method": "population_sites", "inputs": files}}
    config = write_config(tmp_path / "config.yaml", analyses)
    assert "count_codons" not in adaptrace("run", config, "-n", cwd=tmp_path)
    analyses["codons"] = {
        "method": "gammamap",
        "inputs": {"populations": {"flies": {"from": "sites"}}},
        "settings": {
            "random_loci": 2,
            "max_stops": None,
            "outgroup": "ancestor",
            "warmup": 20,
            "max_sweeps": 10,
        },
    }
    assert "2 of 200 loci" in adaptrace("run", write_config(config, analyses), cwd=tmp_path)
    genes = pd.read_csv(tmp_path / "results/codons/genes.tsv", sep="\t").query("status == 'ok'")
    assert genes.groupby("lineage")["sequences"].max().to_dict() == {"ancestor": 1, "flies": 36}


def test_estimates_are_set_beside_the_truth(tmp_path):
    analyses = {
        "loci": {"method": "simulate", "settings": {"design": "gammamap", "loci": 3}},
        "fit": {
            "method": "gammamap",
            "inputs": {"alignments": {"from": "loci"}, "truth": {"from": "loci"}},
            "settings": {"lineages": "mel,sim,yak", "chains": 2, "warmup": 60, "max_sweeps": 100},
        },
    }
    config = write_config(tmp_path / "config.yaml", analyses)
    adaptrace("run", config, "--until", "fit_compare_gammamap", cwd=tmp_path)
    assert pd.read_csv(tmp_path / "results/fit/recovery.tsv", sep="\t")["covered"].mean() > 0.6
