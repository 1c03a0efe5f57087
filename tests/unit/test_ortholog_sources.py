"""Sequences, counts and trees as the databases and programs write them."""

import numpy as np
import pandas as pd
import pytest

import adaptrace
from adaptrace import UserError
from adaptrace.features.joins import Matched
from adaptrace.formats.tables import format_table
from tests.unit.ortholog_data import GROUPS, SPECIES, Project, rows, status

NCBI = "lcl|NC_1.1_cds_XP_0{n}.1_{n} [gene=s{n}] [db_xref=CCDS:C{n}.1,GeneID:70{n}] "
NCBI += "[protein=a kinase] [protein_id=XP_0{n}.1] [location=1..9] [gbkey=CDS]"
GENBANK = "lcl|CM1.1_cds_KAF0{n}.1_{n} [gene=same] [locus_tag=L_0{n}] [protein_id=KAF0{n}.1]"
ENSEMBL = "ENSAT0{n}.2 cds chromosome:A1:1:5:90:-1 gene:ENSAG0{n}.4 gene_biotype:protein_coding "
ENSEMBL += "gene_symbol:si:s{n} description:like gene:other [Source:ZFIN;Acc:Z-1]"
FLYBASE = "s{n}-PA type=CDS; name=s{n}-RA; dbxref=FlyBase:FBpp0{n}; parent=FBgn0{n},FBtr0{n};"
PHYTOZOME = "AT1G0{n}.1 pacid=19{n} polypeptide=AT1G0{n}.1.p locus=AT1G0{n}"
KALLISTO = "target_id\tlength\teff_length\test_counts\ttpm\n"
KALLISTO += "".join(f"ant{n}\t900\t721.5\t{n}0\t4.25\n" for n in (1, 2, 3))
RSEM = "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n"
RSEM += "".join(f"ant{n}\tt{n},u{n}\t900.00\t721.50\t{n}0.00\t4.25\t3.10\n" for n in (1, 2, 3))
TRINITY = "TRINITY_DN{n}_c0_g1_i1.p1 ORF type:complete len:60 (+),score=9"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def rename(project, header, listed, counted):
    """Give the ant's genes other names in its FASTA, the orthogroups and its counts."""
    old = project.cds["ant"]
    project.cds["ant"] = {header.format(n=n): old[f"ant{n}"] for n in (1, 2, 3)}
    project.table["ant"] = [listed.format(n=n) for n in (1, 2, 3)]
    for n in (1, 2, 3):
        project.counts["ant"] = project.counts["ant"].replace(f"ant{n}", counted.format(n=n))


def assert_same(found, expected):
    assert [rows(found, group) for group in GROUPS] == [rows(expected, group) for group in GROUPS]
    assert found.matrix.equals(expected.matrix)


@pytest.mark.parametrize(
    "names",
    [
        (NCBI, "XP_0{n}.1", "s{n}"),
        (NCBI, "XP_0{n}.1", "70{n}"),
        (NCBI, "lcl|NC_1.1_prot_XP_0{n}.1_{n}", "gene-s{n}"),
        (GENBANK, "KAF0{n}.1", "L_0{n}"),
        (ENSEMBL, "ENSAG0{n}.4", "ENSAT0{n}"),
        (ENSEMBL, "ENSAG0{n}.4", "si:s{n}"),
        (FLYBASE, "FBpp0{n}", "FBgn0{n}"),
        (FLYBASE, "FBgn0{n}", "FBtr0{n}"),
        (
            PHYTOZOME,
            "AT1G0{n}.1.p",
            "AT1G0{n}",
        ),
        ("m-{n}-mRNA-1", "m-{n}-mRNA-1", "m-{n}"),
        (TRINITY, "TRINITY_DN{n}_c0_g1_i1.p1", "TRINITY_DN{n}_c0_g1_i1"),
    ],
)
def test_each_databases_ids_are_linked_by_its_headers(project, names):
    expected = project.run()
    rename(project, *names)
    assert_same(project.run(), expected)


def test_ensembls_proteins_are_linked_by_the_annotation_that_the_error_asks_for(project):
    expected = project.run()
    rename(project, ENSEMBL, "ENSAP0{n}.2", "ENSAG0{n}")
    with pytest.raises(UserError, match=r"(?s)ENSAP01.2.*`annotations`"):
        project.run()
    text = "".join(
        f"1\te\tmRNA\t1\t9\t.\t+\t.\tID=transcript:ENSAT0{n};Parent=gene:ENSAG0{n}\n"
        f"1\te\tCDS\t1\t9\t.\t+\t0\tParent=transcript:ENSAT0{n};protein_id=ENSAP0{n}\n"
        for n in (1, 2, 3)
    )
    annotation = project.write("Ant.A1.110.gff3", text)
    assert_same(project.run(annotations=annotation), expected)
    matrix = project.run(annotations=annotation, cds=None).matrix
    assert matrix["ant_R1"].tolist() == [10, 20, 30]


@pytest.mark.parametrize("frame", [2, 3])
def test_a_partial_cds_is_read_in_its_stated_frame(project, frame):
    whole = project.cds["ant"].pop("ant1")
    project.cds["ant"][f"ant1 [frame={frame}] [partial=5']"] = "GC"[: frame - 1] + whole + "TAA"
    assert rows(project.run(), "OG1")["ant"] == whole


def test_a_huge_gene_family_is_read(project):
    project.table.loc[0, "ant"] = ", ".join(f"transposon_{n:030}" for n in range(4000))
    assert list(status(project.run(min_usable=0)).values()).count("not_found") == 4000


@pytest.mark.parametrize(
    ("files", "sample"),
    [
        ({"ant_R1.txt": "ant1\tabc\t10\nant2\t\t20\nant3\tx\t30\n__no_feature\t\t9\n"}, "ant_R1"),
        (
            {
                "ant.txt": "Geneid\tLength\tR1.bam\nant1\t9\t10\nant2\t9\t20\nant3\t9\t30\n",
                "ant.txt.summary": "Status\tR1.bam\nAssigned\t60\nUnassigned_Unmapped\t0\n",
            },
            "ant_R1",
        ),
        (
            {"ant/R1/quant.sf": "Name\tTPM\tNumReads\nant1\t1\t10\nant2\t2\t20\nant3\t3\t30\n"},
            "ant_R1",
        ),
        ({"ant/R1/abundance.tsv": KALLISTO}, "ant_R1"),
        ({"ant_R1.genes.results": RSEM}, "ant_R1"),
        ({"ant.csv": "gene,R1,R1_TPM\nant1,10,1.5\nant2,20,2.5\nant3,30,3.5\n"}, "ant_R1"),
    ],
)
def test_counts_among_other_columns_and_files(project, files, sample):
    del project.counts["ant"]
    for name, text in files.items():
        project.write(f"counts/{name}", text)
    matrix = project.run(counts=project.folder / "counts/**/*").matrix
    assert matrix.filter(regex="^ant").to_dict("list") == {sample: [10, 20, 30]}


@pytest.mark.parametrize(
    "text",
    [
        "Gene ID\tGene Name\tCoverage\tFPKM\tTPM\nant1\ta\t1.5\t2.5\t3.5\nant2\tb\t1\t2\t3\n",
        "gene\tR1\nant1\t250000.25\nant2\t749998.5\nant3\t1.2\n",
    ],
)
def test_values_already_divided_by_length_are_no_counts(project, text):
    project.counts["ant"] = text
    with pytest.raises(UserError, match="raw read counts"):
        project.run()


@pytest.mark.parametrize("ending", ["", ".A1.pep.all"])
def test_the_tree_may_name_species_as_the_orthogroups_do(project, ending):
    project.table = project.table.rename(columns={tip: f"{tip}.A1.pep.all" for tip in SPECIES})
    text = "((ant*#1:1,bee*:1):1,((cod*:1,doe*:1):0.5,eel*:1.5):0.5);".replace("*", ending)
    rng = np.random.default_rng(1)
    for tip in SPECIES:
        project.counts[tip] = "gene\tR1\tR2\n" + "".join(
            f"{tip}{n}\t{rng.integers(9, 99)}\t{rng.integers(9, 99)}\n" for n in (1, 2, 3)
        )
    found, tree = project.run(), project.write("tree.nwk", text)
    tests = adaptrace.branch_site(alignments=found, tree=tree, diagnose=False).tests
    assert tests["status"].tolist() == ["ok"] * 3
    modes = adaptrace.expression_modes(
        matrix=found, tree=tree, transform="counts", rule="published", checks=False
    )
    assert modes.genes["status"].tolist() == ["ok"] * 3
    assert "strains" not in modes.summary
    assert "corrected for each species' gene lengths" in modes.summary


def test_the_id_map_joins_a_feature_by_group_to_counts_by_gene(project):
    genes = pd.Series(["bee3", "bee1", "bee2"])
    id_map = project.write("map.tsv", format_table(project.run().id_map))
    pairs = Matched.of(genes, pd.Series(GROUPS), id_map, "the groups").pairs
    assert pairs.sort_values("row")["id"].tolist() == ["OG3", "OG1", "OG2"]
