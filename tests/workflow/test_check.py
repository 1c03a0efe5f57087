"""`adaptrace check`: silent on sound inputs, and every fault at once on others."""

import re
import shutil
from pathlib import Path

import pysam
import pytest
from pysam import bcftools

import adaptrace
from adaptrace.check.project import check
from adaptrace.config.document import read_config
from adaptrace.config.loading import load
from adaptrace.formats.files import open_text
from adaptrace.formats.tables import format_table
from adaptrace.shipped import DEMO, shipped_configs
from tests.unit import tiny
from tests.workflow import runner


def checked(folder, analyses):
    """The problems of each analysis, and all that was printed."""
    config, lines = runner.write_config(folder / "check.yaml", analyses), []
    before = set(folder.rglob("*"))
    count = check(read_config(config), config, lines.append)
    assert set(folder.rglob("*")) == before
    text = "\n".join(lines)
    problems = {
        part.split()[0]: found
        for part in text.split("== ")[1:]
        if (found := re.findall(r"Problem: (.*(?:\n    .*)*)", part))
    }
    assert count == sum(map(len, problems.values()))
    return problems, text


def with_files(config, simulation, files):
    """A shipped configuration, with a simulation's files in place of that analysis."""
    analyses = read_config(config)["analyses"]
    made = load({"analyses": analyses}).analyses
    paths = {
        path: str(files[key]) for key, path in made[simulation].results.items() if key in files
    }

    def replaced(given, located):
        if isinstance(given, dict) and given.get("from") == simulation:
            return paths[located[0] if isinstance(located, list) else located]
        if isinstance(given, dict) and "from" not in given:
            return {key: replaced(own, located[key]) for key, own in given.items()}
        return list(map(replaced, given, located)) if isinstance(given, list) else given

    return {
        name: own | {"inputs": replaced(own.get("inputs", {}), made[name].inputs.model_dump())}
        for name, own in analyses.items()
        if own["method"] != "evidence" and name != simulation
    }


def edited(folder, source, old, new):
    with open_text(Path(source)) as text:
        (path := folder / f"edited_{Path(source).name}").write_text(re.sub(old, new, text.read()))
    return str(path)


def assert_found(problems, expected):
    assert problems.keys() == expected.keys(), problems
    for name, patterns in expected.items():
        assert len(problems[name]) == len(patterns), problems[name]
        for pattern in patterns:
            assert any(re.search(pattern, own, re.DOTALL) for own in problems[name]), problems[name]


@pytest.fixture
def demo(study):
    borrowed = with_files(shipped_configs()["borrowed"], "demo_study", study)
    return with_files(DEMO, "demo_study", study) | borrowed


def test_a_sound_study_has_no_problems(tmp_path, demo):
    problems, text = checked(tmp_path, demo)
    assert not problems
    assert re.search(r"demo_sites.*\n  Read: \d+ contigs, 200 genes, 18 samples", text)


def test_the_ids_of_joined_analyses_are_matched_before_they_run(tmp_path, study):
    renamed = edited(tmp_path, study["true_counts"], r"\n(?=\w)", "\nx")
    analyses = {
        "fit": {"method": "mk_regression", "inputs": {"counts": str(study["true_counts"])}},
        "groups": {"method": "mk_groups", "inputs": {"counts": renamed}},
        "both": {
            "method": "evidence",
            "inputs": {"analyses": [{"from": "fit"}, {"from": "groups"}]},
        },
    }
    assert_found(checked(tmp_path, analyses)[0], {"both": ["fit: gene0.*groups: xgene0.*id_map"]})
    analyses["both"]["inputs"]["id_map"] = edited(
        tmp_path, renamed, r"(?m)^x?(\w+)\t.*", r"\1\tx\1"
    )
    problems, text = checked(tmp_path, analyses)
    assert not problems
    assert "(evidence)\n  Read: 200 genes." in text


def test_every_fault_is_listed_at_once(tmp_path, demo):
    def spoil(analysis, *keys, old, new):
        inputs = demo[analysis]["inputs"]
        for key in keys[:-1]:
            inputs = inputs[key]
        (folder := tmp_path / "_".join([analysis, *keys])).mkdir()
        inputs[keys[-1]] = edited(folder, inputs[keys[-1]], old, new)

    rows = r"(?m)^(?=\w)"
    spoil("demo_sites", "vcf", old=r"(?m)^(?=\w)|(?<=contig=<ID=)", new="s_")
    spoil("demo_sites", "callable", old=rows, new="s_")
    spoil("demo_sites", "ancestor", old=r"\n\Z", new="A\n")
    demo["demo_sites"]["settings"] = {"samples": ["nobody"], "contigs": ["nowhere"]}
    spoil("demo", "features", "tau", "table", old=r"\n(?=\w)", new="\nx")
    demo["demo"]["inputs"]["features"]["expression"]["column"] = "expresion"
    spoil("borrowed", "features", "conservation", "track", old=rows, new="s_")
    demo["borrowed"]["inputs"]["features"]["metabolic"]["sets"] = ["metabolizm"]
    spoil("demo_codons", "tree", old=r"(?<=[(,])(?=\w)", new="x")
    spoil("demo_expression", "tree", old=r"(?<=[(,])(?=\w)", new="x")
    demo["demo_expression"]["settings"]["regimes"] = ["dodo"]
    spoil("demo_landscape", "matrix", old=r"\n(?=\w)", new="\nx")
    demo["demo_gammamap"]["inputs"]["tree"] = "absent.nwk"
    expected = {
        str(tmp_path / "check.yaml"): ["demo_gammamap.inputs.tree: there is no file"],
        "demo_sites": [
            "calls.vcf.gz and .* share no contig",
            "callable.bed and .* share no contig",
            "bases long in .*ancestor.fa",
            "`samples` names .*nobody",
            "`contigs` names 'nowhere'",
        ],
        "demo": ["Only 0 of 200 genes .* 'tau'", "no column 'expresion'.*'expression'"],
        "borrowed": ["bedGraph is for another assembly", "no set 'metabolizm'"],
        "demo_codons": ["skipped as unmatched_names"],
        "demo_expression": ["no tip of the tree is in the columns", "'dodo', which is not a tip"],
        "demo_landscape": ["Use the same kind of id"],
    }
    problems, _ = checked(tmp_path, demo)
    assert_found({name: problems[name] for name in expected}, expected)


def test_outgroups_and_sexes(tmp_path):
    files = adaptrace.simulate(tmp_path / "bird", design="bird", genes=60, spacer=100)
    analyses = with_files(shipped_configs()["bird"], "bird_study", files)
    analyses = {name: analyses[name] for name in ("bird_sites", "bird_z_sites")}
    first, second = (own["inputs"] for own in analyses.values())
    del second["outgroup_genomes"], second["outgroup_alignments"]
    second["maf"] = str(files["maf"])
    assert not checked(tmp_path, analyses)[0]
    first["outgroup_genomes"].reverse()
    first["sexes"] = edited(tmp_path, files["sexes"], r"\n(?=\w)", "\nx")
    analyses["bird_z_sites"]["settings"] = {"outgroup_species": ["dodo"], "sex_chromosome": "X"}
    expected = {
        "bird_sites": ["near.paf was made against", "far.chain was made against", "gives no sex"],
        "bird_z_sites": ["has no species 'dodo'", "is known as X"],
    }
    assert_found(checked(tmp_path, analyses)[0], expected)


def test_the_species_of_orthologs_are_matched_with_later_trees(tmp_path):
    files = adaptrace.simulate(tmp_path / "fish", design="fish", orthogroups=20)
    analyses = with_files(shipped_configs()["fish"], "fish", files)
    assert not checked(tmp_path, analyses)[0]
    species = files["orthogroups"].read_text().split("\t")[1].split(".")[0]
    for name in ("fish_codons", "fish_expression"):
        analyses[name]["inputs"]["tree"] = edited(tmp_path, files["tree"], species, "Dodo")
    expected = {
        "fish_codons": [f"not tips of.*{species}"],
        "fish_expression": [f"no tip.*{species}"],
    }
    assert_found(checked(tmp_path, analyses)[0], expected)


@pytest.mark.parametrize("form", ["vcf", "bcf"])
def test_long_files_are_read_in_part(tmp_path, raw_files, monkeypatch, form):
    """What lies beyond a VCF's first lines, or an indexed genome's first contig, is not seen."""
    monkeypatch.setattr("adaptrace.check.findings.WHOLE_BYTES", 100)
    monkeypatch.setattr("adaptrace.check.findings.OPENING_BYTES", 100)
    inputs = {key: shutil.copy(path, tmp_path) for key, path in raw_files.items()}
    pysam.faidx(inputs["reference"])
    inputs["vcf"] = edited(tmp_path, inputs["vcf"], r"\Z", "" if form == "bcf" else "cut off")
    if form == "bcf":
        bcftools.view("-Ob", "-o", f"{inputs['vcf']}.bcf", inputs["vcf"], catch_stdout=False)
        inputs["vcf"] += ".bcf"
    analyses = {"sites": {"method": "population_sites", "inputs": inputs}}
    problems, text = checked(tmp_path, analyses)
    assert not problems
    assert re.search("200 genes, 18 samples.*Read in part: edited_calls", text, re.DOTALL)
    inputs["reference"] = edited(tmp_path, inputs["reference"], ">", ">s_")
    problems, text = checked(tmp_path, analyses)
    assert any(own.startswith(f"{inputs['vcf']} and") for own in problems["sites"])
    assert f"Caution: Judging by first lines only: {inputs['callable']} and" in text


def test_another_assembly_shows_in_the_first_alleles(tmp_path):
    inputs = {key: str(path) for key, path in tiny.write(tmp_path, ["9 A T 0/1 0/0"]).items()}
    problems, _ = checked(tmp_path, {"sites": {"method": "population_sites", "inputs": inputs}})
    assert_found(problems, {"sites": ["c1:9 has REF A, FASTA G"]})


def test_the_command_on_untidy_files_in_a_folder_with_spaces(tmp_path):
    (folder := tmp_path / "Zoë's files (2)").mkdir()
    (folder / "my counts.csv").write_text("Gene;n_func;dn;pn;n_neut;ds;ps\r\na;90;1;2;30;3;4\r\n")
    url = {"url": "https://example.invalid/ages.tsv", "sha256": "0" * 64}
    inputs = {"counts": "my counts.csv", "features": {"age": {"table": url}}}
    analyses = {"fit": {"method": "mk_regression", "inputs": inputs}}
    output = runner.adaptrace("check", runner.write_config(folder / "a b.yaml", analyses), cwd="/")
    assert "Not downloaded yet, so not read: ages.tsv" in output
    assert "No problems found" in output
    jobs = len(load(read_config(folder / "a b.yaml"), folder / "a b.yaml").analyses["fit"].steps)
    assert re.search(rf"Estimate: {jobs} jobs, about 1 CPU min, and up to \d\.\d GB", output)
    inputs["features"]["tau"] = {"column": "tau"}
    config = runner.write_config(folder / "a b.yaml", analyses)
    assert "1 problem found" in runner.adaptrace("check", config, cwd="/", fails=True)
    assert not (folder / "results").exists()


def test_a_run_from_a_spreadsheet_in_a_folder_with_spaces(tmp_path, raw_files, counted):
    (folder := tmp_path / "Zoë's files (2)").mkdir()
    for key, path in raw_files.items():
        shutil.copy(path, folder / f"my {key}{''.join(path.suffixes)}")
    ages = counted.genes[["gene"]].assign(age=[n % 7 / 4 for n in range(len(counted.genes))])
    ages.rename(columns=str.upper).to_excel(folder / "gene ages.xlsx", index=False, startrow=2)
    inputs = {key: next(folder.glob(f"my {key}*")).name for key in raw_files}
    fit = {"sites": {"from": "sites"}, "features": {"age": "gene ages.xlsx"}}
    analyses = {
        "sites": {"method": "population_sites", "inputs": inputs, "settings": {"batches": 1}},
        "fit": {"method": "mk_regression", "inputs": fit},
    }
    config = runner.write_config(folder / "my study.yaml", analyses, results="my results")
    config.write_text(config.read_text(), "utf-8-sig", newline="\r\n")
    table = "my results/fit/coefficients.tsv"
    runner.adaptrace("run", config.name, table, "--cores", 1, cwd=folder)
    clean = adaptrace.mk_regression(sites=counted, feature_sources={"age": ages})
    assert (folder / table).read_text() == format_table(clean.coefficients)


def test_each_faulty_feature_of_a_table_of_counts_is_listed_once(tmp_path, counted):
    counted.genes.to_csv(tmp_path / "counts.csv", index=False)
    (tmp_path / "ages.csv").write_text("gene,age\nother,1\nanother,2\n")
    features = {"age": "ages.csv", "size": {"column": "gene_lenght"}, "gc_content": {}}
    inputs = {"counts": "counts.csv", "features": features}
    analyses = {name: {"method": name, "inputs": inputs} for name in ("mk_regression", "mk_groups")}
    expected = dict.fromkeys(analyses, ("Only 0 of 200 genes", "no column 'gene_lenght'"))
    assert_found(checked(tmp_path, analyses)[0], expected)
    del features["age"], features["size"]
    assert not checked(tmp_path, analyses)[0]
