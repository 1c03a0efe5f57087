"""The commands of the tutorial and of the README, as printed but with fewer random draws."""

import re
import shlex
import shutil
import zipfile

import pandas as pd
import yaml

from adaptrace import simulate
from adaptrace.shipped import shipped_configs
from tests.locations import ROOT
from tests.workflow.runner import adaptrace, write_config

SHORTER = {
    "gammamap": ["--chains", 2, "--warmup", 20, "--max-sweeps", 10],
    "expression-modes": ["--null-draws", 5000, "--no-checks", "--batches", 1],
    "expression-landscape": ["--null-draws", 5000],
}


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def commands(text):
    lines = "".join(blocks(text, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True) for line in lines]


def test_tutorial(tmp_path):
    text = (ROOT / "docs/tutorial.md").read_text()
    analyses = yaml.safe_load(*blocks(text, "yaml"))["analyses"]
    analyses["organs"]["settings"] |= {"null_draws": 5000, "batches": 1}
    write_config(tmp_path / "species.yaml", analyses)
    for program, *words in commands(text):
        assert program == "adaptrace"
        adaptrace(*words, cwd=tmp_path)
    for path in re.findall(r"`(results/[\w./]+)`", text):
        assert (tmp_path / path).stat().st_size
    links = pd.read_csv(tmp_path / "results/together/links.tsv", sep="\t")
    assert links.query("linked == 'yes'")["condition"].tolist() == ["liver"]
    slopes = pd.read_csv(tmp_path / "results/adaptation/coefficients.tsv", sep="\t")
    found = slopes.query("model == 'multiple' and verdict == 'established' and estimate > 0")
    assert set(found["term"]) == {"expression", "tau"}


def lay_out_readme_files(folder):
    study = simulate(folder / "study", genes=100, annotated=20, alignments=3, resequenced=1)
    names = {
        "reference": ["genome.fa"],
        "annotation": ["genes.gff3"],
        "vcf": ["calls.vcf.gz"],
        "ancestor": ["ancestor.fa"],
        "callable": ["callable.bed"],
        "gene_table": ["genes.tsv"],
        "tree": ["marked.nwk", "species.nwk"],
    }
    for key, copies in names.items():
        for name in copies:
            shutil.copy(study[key], folder / name)
    matrix = pd.read_csv(study["matrix"], sep="\t").filter(regex="gene|liver")
    matrix.to_csv(folder / "liver.tsv", sep="\t", index=False)
    shutil.unpack_archive(study["alignments"], folder / "genes")
    (folder / "loci").mkdir()
    with zipfile.ZipFile(study["loci"]) as archive:
        text = archive.read(*archive.namelist()).decode()
    for species, fly in zip("AEH", ("dmel", "dsim", "dyak"), strict=True):
        text = text.replace(f"species_{species}", fly)
    (folder / "loci/gene.fa").write_text(text)


def test_readme(tmp_path):
    """`make run` is the demo's test, and `make test` is these tests."""
    text = (ROOT / "README.md").read_text()
    lay_out_readme_files(tmp_path)
    others = [words for words in commands(text) if words[0] != "adaptrace"]
    assert others == [["make", "run"], ["make", "test"], ["source", ".venv/bin/activate"]]
    ran = [words[1:] for words in commands(text) if words[0] == "adaptrace"]
    for words in ran:
        assert "Report: " in adaptrace(*words, *SHORTER.get(words[0], ()), cwd=tmp_path)
    assert len(list(tmp_path.glob("results/*/summary.txt"))) == len(ran) >= 7
    for name in re.findall(r"`adaptrace run (\w+)`", text):
        assert name in shipped_configs()
