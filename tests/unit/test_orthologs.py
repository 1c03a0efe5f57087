"""From orthogroups, sequences and counts to alignments and a matrix, on small made-up files."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import reverse_complement

import adaptrace
from adaptrace import UserError
from adaptrace.demo.fish_genes import mutated, random_codons
from tests.unit.ortholog_data import GROUPS, SPECIES, Project, rows, status, text_of


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_clean_files_give_their_own_codons_and_counts(project):
    found = project.run()
    assert rows(found, "OG2") == {tip: project.cds[tip][f"{tip}2"] for tip in SPECIES}
    own = found.matrix.set_index("gene").loc["OG2"]
    assert own[["cod_R1", "cod_R2", "length_cod"]].tolist() == [20, 2, 210]
    assert found.id_map.set_index("gene").loc["doe3", "orthogroup"] == "OG3"
    assert "Caution" not in found.summary
    assert callable(adaptrace.orthologs)
    assert callable(adaptrace.gammamap)


def long_form(table):
    return table.melt("Orthogroup", var_name="Species", value_name="Gene ID")


def hierarchical(table):
    table.insert(1, "OG", "OG0")
    table.insert(2, "Gene Tree Parent Clade", "n1")
    return table.rename(columns={"Orthogroup": "HOG"}).to_csv(sep="\t", index=False)


@pytest.mark.parametrize(
    "form",
    [
        hierarchical,
        lambda t: "My groups\r\n\r\n" + t.to_csv(sep=";", index=False, lineterminator="\r\n"),
        lambda t: t.rename(columns=lambda c: c + ".v2.pep.all" * (c in SPECIES)).to_csv(
            index=False
        ),
        lambda t: long_form(t).to_csv(index=False),
        lambda t: long_form(t)[["Gene ID", "Orthogroup"]].to_csv(index=False),
        lambda t: long_form(t)[["Gene ID", "Orthogroup"]].to_csv(index=False, header=False),
        lambda t: "".join(f"{row[0]}: {' '.join(row[1:])}\n" for row in t.to_numpy()),
    ],
)
def test_every_form_of_table_gives_the_same(project, form):
    expected = project.run()
    found = project.run(orthogroups=project.write("other.txt", form(project.table.copy())))
    assert found.alignments == expected.alignments
    pd.testing.assert_frame_equal(found.matrix, expected.matrix)


@pytest.mark.parametrize(
    ("header", "listed"),
    [
        ("ENST0{n}.3 cds gene:ENSG01.7 gene_symbol:x", "ENSG01"),
        ("ENST0{n}.3 cds gene:ENSG01.7", "ENST01.2, ENST02.3"),
        ("lcl|NC_1.1_cds_XP_0{n}.1_{n} [gene=abc] [protein_id=XP_0{n}.1]", "XP_01.1"),
        ("g7.t{n}", "ant|g7.t1"),
    ],
)
def test_the_longest_sound_isoform_is_taken_by_any_of_its_genes_ids(project, header, listed):
    whole = project.cds["ant"].pop("ant1")
    isoforms = [whole[:90], whole.lower() + "taa", whole[:30] + "TAG" + whole[30:] + "AAA"]
    project.cds["ant"] |= {header.format(n=n): own for n, own in enumerate(isoforms, 1)}
    project.table.loc[0, "ant"] = listed
    assert rows(project.run(), "OG1")["ant"] == whole


def with_genome(project, shift=0, contig="chr1"):
    """The ant's genes in two exons each, the second gene on the minus strand."""
    genome, lines = "", []
    for n, cds in enumerate(project.cds.pop("ant").values(), 1):
        exons = [cds[:40], cds[40:]] if n != 2 else map(reverse_complement, [cds[40:], cds[:40]])
        for exon in exons:
            span = f"{len(genome) + 1 + shift}\t{len(genome) + len(exon) + shift}"
            ids = f'gene_id "ant{n}"; transcript_id "t{n}"; protein_id "P{n}";'
            lines.append(f"{contig}\tx\tCDS\t{span}\t.\t{'-' if n == 2 else '+'}\t0\t{ids}\n")
            genome += exon + "gtaagtttag"
    project.table["ant"] = ["P1", "t2", "ant3"]
    return {
        "genomes": project.write("ant.fa", f">1\n{genome}\n"),
        "annotations": project.write("ant.gtf", "".join(lines)),
    }


def test_a_genome_and_annotation_give_what_the_cds_give(project):
    expected = project.run()
    (project.folder / "cds/ant.fa").unlink()
    found = project.run(**with_genome(project))
    assert [rows(found, group) for group in GROUPS] == [rows(expected, group) for group in GROUPS]
    pd.testing.assert_frame_equal(found.matrix, expected.matrix)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"shift": 1}, "(?s)internal_stop.*this very assembly"),
        ({"shift": 900}, "beyond_contig 3"),
        ({"contig": "NC_1"}, "(?s)contig_not_in_genome 3.*same contig names"),
    ],
)
def test_an_annotation_of_another_assembly_stops_the_run(project, options, words):
    with pytest.raises(UserError, match=words):
        project.run(**with_genome(project, **options))


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("drop_species", ["paralog", "paralog", "ok"]),
        ("drop_group", ["group_skipped"] * 3),
        ("closest", ["ok", "paralog", "ok"]),
        ("longest", ["paralog", "ok", "ok"]),
    ],
)
def test_paralog_rules(project, rule, expected):
    codons = np.frombuffer(project.cds["bee"]["bee1"].encode(), np.uint8).reshape(-1, 3)
    project.cds["bee"]["a_copy"] = text_of(mutated(codons, 0.15, np.random.default_rng(2))) + "AAA"
    project.table.loc[0, "bee"] = "a_copy, bee1"
    project.counts["bee"] += "a_copy\t777\t7\n"
    found = project.run(paralogs=rule)
    assert [status(found)[name] for name in ("bee1", "a_copy", "ant1")] == expected
    counted = found.matrix.set_index("gene")["bee_R1"].dropna().get("OG1")
    assert counted == {"closest": 10, "longest": 777}.get(rule)


def test_bad_genes_are_counted_and_shown_and_the_rest_goes_on(project):
    cds = project.cds
    cds["ant"]["ant1"] = cds["ant"]["ant1"][:170] + cds["ant"]["ant1"][171:] + "TAA"
    cds["bee"]["bee1"] = cds["bee"]["bee1"][:30] + "TGA" + cds["bee"]["bee1"][33:]
    cds["cod"]["cod2"] = text_of(random_codons(70, np.random.default_rng(3)))
    cds["eel"]["eel3"] = cds["eel"]["eel3"][:-1]
    del cds["doe"]["doe3"]
    found = project.run()
    reasons = {"ant1": "frameshift", "bee1": "internal_stop", "cod2": "unalignable"}
    for name, reason in (reasons | {"doe3": "not_found"}).items():
        assert status(found)[name] == reason
        assert f"{reason}, 1 genes: {name} ({name[:3]})" in found.summary
    assert found.groups["status"].tolist() == ["too_few_species", "ok", "ok"]
    assert rows(found, "OG3")["eel"].endswith("---")
    assert rows(project.run(max_stops=1), "OG1")["bee"][30:33] == "NNN"


def test_a_gene_in_two_groups_is_in_neither(project):
    project.table.loc[1, "ant"] = "ant1"
    genes = project.run().genes
    assert genes["status"][genes["id"] == "ant1"].tolist() == ["in_several_groups"] * 2


def test_a_species_missing_from_one_source_stays_in_the_other(project):
    del project.cds["ant"], project.counts["bee"]
    found = project.run()
    assert "1 of 5 species have no sequences: ant" in found.summary
    assert "1 of 5 species have no counts: bee" in found.summary
    assert "no gene lengths" in found.summary
    assert list(rows(found, "OG1")) == SPECIES[1:]
    assert {name[:3] for name in found.matrix.columns[1:]} == {"ant", "cod", "doe", "eel"}
    with pytest.raises(UserError, match=r"no sequences: ant.\n.*min_species"):
        project.run(min_species=5)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            lambda p: p.table.update({"cod": ["x", "y", "cod3"]}),
            "(?s)1 of the 3 genes of cod.*x, y",
        ),
        (
            lambda p: p.counts.update(cod="gene\tR1\nx\t1\ny\t2\n"),
            "(?s)0 of the 3 genes of cod.*x, y",
        ),
        (lambda p: p.cds.update(cod=dict.fromkeys(p.cds["cod"], "MELPQ" * 20)), "not proteins"),
        (lambda p: p.counts.update(cod="gene\tR1\ncod1\t-1\n"), "line 2, column 'R1'.*negative"),
        (lambda p: p.counts.update(cod="gene\tR1\ncod1\t1\ncod1\t2\n"), "line 3.*second row"),
        (lambda p: p.counts.update(cod="cod1\t1\t2\t3\ncod2\t1\t2\t3\n"), "has no header"),
        (lambda p: p.write("cds/cod.old.fa", ">a\nAAA\n"), "several files of cod"),
        (lambda p: p.table.update({"Orthogroup": ["a", "a", "b"]}), "line 3.*repeats a"),
        (lambda p: setattr(p, "table", p.table.add_prefix("x")), "No file of `cds` is named"),
        (lambda p: setattr(p, "table", p.table.assign(ant=1, Total=5)), "numbers of genes"),
    ],
)
def test_faults_stop_the_run_with_their_cause(project, change, words):
    change(project)
    with pytest.raises(UserError, match=words):
        project.run()


def test_species_can_be_renamed_and_excluded_and_files_packed(project):
    project.table = project.table.rename(columns={"ant": "GCF_01.2_protein"})
    project.table["eel"] = "unknown"
    options = {"species_names": {"GCF_01": "ant"}, "exclude": "eel"}
    expected = project.run(**options)
    with zipfile.ZipFile(project.folder / "cds.zip", "w") as archive:
        for path in (project.folder / "cds").iterdir():
            archive.writestr(f"data/{path.stem}/genes.fna.gz", gzip.compress(path.read_bytes()))
    assert list(rows(expected, "OG1")) == SPECIES[:4]
    assert project.run(cds=project.folder / "cds.zip", **options).alignments == expected.alignments


def test_the_tables_of_counting_programs(project):
    project.cds["bee"]["bee1.t2"] = project.cds["bee"]["bee1"][:90]
    project.counts = {
        tip: "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tbam/R1.bam\n"
        + "".join(f"{tip}{n}\t1;1\t1;9\t5;20\t+;+\t500\t{n}\n" for n in (1, 2, 3))
        for tip in SPECIES
        if tip != "bee"
    }
    salmon = "Name\tLength\tEffectiveLength\tTPM\tNumReads\nbee1\t1000\t800\t9.5\t30.000\n"
    salmon += "bee1.t2\t600\t400\t1.5\t10.000\nbee2\t700\t500\t1\t2.125\n"
    files = [project.folder / "counts", project.write("bee_liver/quant.sf", salmon)]
    found = project.run(counts=files)
    own = found.matrix.set_index("gene").loc["OG1"]
    assert own[["ant_R1", "length_ant", "bee_liver", "length_bee"]].tolist() == [1, 500, 40, 900]
    assert "not in the counts, 1 genes: bee3" in found.summary
    files[1] = project.write("bee_R1.txt", "bee1\t5\nbee2\t6\nbee3\t7\n__no_feature\t99\n")
    own = project.run(counts=files).matrix.set_index("gene").loc["OG1"]
    assert own[["bee_R1", "length_bee", "length_ant"]].tolist() == [5, 180, 180]
