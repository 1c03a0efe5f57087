"""Sites from dbNSFP, SIFT 4G, BED files and another genome's annotation."""

import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import adaptrace
from adaptrace import UserError
from adaptrace.formats import columns
from adaptrace.formats.coding_bases import DISPUTED
from adaptrace.formats.dbnsfp import read_dbnsfp
from adaptrace.formats.sift import read_sift
from tests.unit import tiny
from tests.unit.lift_data import (
    DBNSFP_HEADER,
    amino_acid,
    chain_text,
    codons_of,
    dbnsfp_rows,
    fold,
    lines,
    sift_rows,
    written,
)
from tests.unit.tiny import SEQUENCE, cds, changed, count, removed, reverse_complement, totals

GENE = [(5, 26)]
RECORDS = ("9 G A 1/1 1/1", "11 T C 1/1 0/1")


@st.composite
def genes(draw):
    """Exons part codons at every place. The gene ends in a stop codon, and has no other."""
    sense = st.text("ACGT", min_size=3, max_size=3).filter(lambda c: amino_acid(c) != "*")
    coding = "".join(draw(st.lists(sense, min_size=12, max_size=20))) + "TAA"
    cuts = np.cumsum([0, *draw(st.lists(st.integers(4, 9), max_size=3))]).tolist()
    sequence, exons = "CC", []
    for start, end in zip(cuts, [*cuts[1:], len(coding)], strict=True):
        exons.append((len(sequence), len(sequence) + end - start))
        sequence += coding[start:end] + "GT" + "A" * draw(st.integers(1, 9)) + "AG"
    if draw(st.booleans()):
        return sequence, exons, "+"
    size = len(sequence)
    return reverse_complement(sequence), [(size - b, size - a) for a, b in exons[::-1]], "-"


def as_lists(parts):
    (part,) = parts
    return part.positions.tolist(), part.classes.tolist(), part.incomplete, part.stops


@settings(max_examples=60)
@given(genes())
def test_tables_give_back_every_codon_even_those_split_by_an_intron(tmp_path_factory, gene):
    folder, codons = tmp_path_factory.getbasetemp(), codons_of(*gene)[:-1]
    classes = [[fold(codon, place) for place in range(3)] for codon, _ in codons]
    expected = [positions for _, positions in codons], classes, 0, 3
    table = written(folder, "dbnsfp.txt", lines([DBNSFP_HEADER, *dbnsfp_rows(*gene)]))
    assert as_lists(read_dbnsfp(table, None, 1)) == expected
    assert as_lists(read_dbnsfp(table, "hg19", 1))[0] == (np.array(expected[0]) + 1000).tolist()
    assert as_lists(read_sift(written(folder, "c1.txt", lines(sift_rows(*gene))))) == expected


def test_sift_writes_na_for_no_gene_and_u_for_a_stop_inside_one(tmp_path):
    sequence = "ATGTAGGCT" + "ATGAAAGCT"
    rows = [
        (*row[:5], "NA", row[6], row[7].replace("*", "U"), *row[8:])
        for name, exon in (("t1", (0, 9)), ("t2", (9, 18)))
        for row in sift_rows(sequence, [exon], "+", name, "NA")
    ]
    (part,) = read_sift(written(tmp_path, "c1.txt", lines(rows)))
    assert part.transcripts["gene"].tolist() == ["t1", "t2"]
    assert part.transcripts["name"].isna().all()
    assert (len(part.positions), part.stops) == (5, 3)


@settings(max_examples=60)
@given(
    st.lists(st.lists(st.integers(0, 150), min_size=4, max_size=6), min_size=1, max_size=5),
    st.sets(st.integers(1, 3)),
)
def test_columns_of_any_width_are_cut_out(tmp_path_factory, widths, places):
    rows = [[f"r{n}", *(("abcdefg" * 30)[:w] for w in row)] for n, row in enumerate(widths)]
    path = written(tmp_path_factory.getbasetemp(), "wide.txt", lines(rows))
    wanted = {str(place): (place, pa.string()) for place in sorted({0, 4, *places})}
    (table,) = columns.stream_columns(path, wanted)
    assert table.to_pydict() == {name: [row[int(name)] for row in rows] for name in wanted}


def test_a_split_four_fold_site_is_not_guessed_without_the_splice_rows(tmp_path):
    gene = "ATGGC" + "GTAAAG" + "TATGTAA", [(0, 5), (11, 18)], "+"
    rows = [row for row in dbnsfp_rows(*gene) if row[9] != "."]
    table = written(tmp_path, "dbnsfp.txt", lines([DBNSFP_HEADER, *rows]))
    assert as_lists(read_dbnsfp(table, None, 1))[::2] == ([[0, 1, 2], [12, 13, 14]], 2)


def test_lists_for_transcripts_and_rows_of_another_frame(tmp_path):
    rows = [list(row) for row in dbnsfp_rows(SEQUENCE, GENE, "+")]
    for row in rows:
        row[7], row[9], row[10] = "g;g;g", f".;{row[9]};{row[9]}", f".;{row[10]};{row[10]}"
        row[11] = "0;2;0" if row[1] == 9 else f".;{row[11]};{row[11]}"
    rows.append(["c1", 14, "T", "A", ".", ".", "N", "g", "+", "TGC", 1, 0, "."])
    table = written(tmp_path, "dbnsfp.txt", lines([DBNSFP_HEADER, *rows]))
    classes = as_lists(read_dbnsfp(table, None, 1))[1]
    assert classes[1:4] == [[DISPUTED, 0, 4], [0, 0, DISPUTED], [0, 0, 4]]
    result = count(tmp_path, annotation=None, dbnsfp=table.read_text())
    assert removed(result) == {"overlap_conflict": 2}


def test_the_size_of_blocks_and_line_ends_do_not_matter(tmp_path, monkeypatch):
    rows = [r for c in ("1", "2") for r in dbnsfp_rows(SEQUENCE, GENE, "+", f"g{c}", c)]
    text = lines([DBNSFP_HEADER, *rows[:40], DBNSFP_HEADER, [], *rows[40:]])
    expected = [as_lists([p]) for p in read_dbnsfp(written(tmp_path, "a.txt", text), None, 1)]
    (tmp_path / "b.gz").write_bytes(gzip.compress(text.replace("\n", "\r\n").strip().encode()))
    monkeypatch.setattr(columns, "_READ_BYTES", 50)
    monkeypatch.setattr(columns, "_TABLE_BYTES", 100)
    assert [as_lists([p]) for p in read_dbnsfp(tmp_path / "b.gz", None, 1)] == expected
    assert [len(positions) for positions, *_ in expected] == [6, 6]


def test_repeated_files_empty_files_and_genes_off_the_assembly_are_reported(tmp_path):
    unplaced = [(*row[:4], ".", ".", *row[6:]) for row in dbnsfp_rows(SEQUENCE, GENE, "+", "h")]
    text = lines([DBNSFP_HEADER, *dbnsfp_rows(SEQUENCE, GENE, "+", shift=0), *unplaced])
    texts = {"a": text, "b": text, "c": lines([DBNSFP_HEADER])}
    options = {"dbnsfp": [written(tmp_path, *pair) for pair in texts.items()]}
    result = count(tmp_path, annotation=None, settings=options | {"dbnsfp_assembly": "hg19"})
    assert totals(result) == tiny.UNCHANGED
    assert result.genes.set_index("gene")["status"].to_dict() == {"g": "ok", "h": "no_whole_codon"}
    assert "count once: g, h" in result.summary
    assert "no coding row: c" in result.summary


def site_rows(sequence=SEQUENCE, exons=GENE, contig="c1"):
    return [
        (contig, at, at + 1, "g", fold(codon, place))
        for codon, positions in codons_of(sequence, exons, "+")[:-1]
        for place, at in enumerate(positions)
    ]


def test_every_source_of_genes_gives_the_same_sites(tmp_path):
    expected = count(tmp_path, *RECORDS)
    assert tiny.differences(expected) == {"dn": 1, "ps": 1}
    (tmp_path / "sift").mkdir()
    written(tmp_path / "sift", "c1.regions", "1\t30\n")
    isoforms = sift_rows(SEQUENCE, GENE, "+") + sift_rows(SEQUENCE, [(5, 14)], "+", "short")
    written(tmp_path / "sift", "c1.txt", "#Position\tRef_allele\n" + lines(sorted(isoforms)))
    bed12 = lines([("c1", 1, 30, "g", 0, "+", 5, 26, 0, 2, "10,19,", "0,10,")])
    numbered = [(*row[:3], f"g:{row[1] - 5}", row[4], "A", "K") for row in site_rows()]
    numbered.append(("c1", 23, 24, "g:18", 0, "T", "*"))
    sources = [
        {
            "dbnsfp": written(
                tmp_path, "d", lines([DBNSFP_HEADER, *dbnsfp_rows(SEQUENCE, GENE, "+")])
            )
        },
        {"sift4g": tmp_path / "sift"},
        {"annotation": written(tmp_path, "genes.bed", bed12)},
        {"degeneracy": written(tmp_path, "numbered.bed", lines(numbered))},
        {
            "degeneracy": written(
                tmp_path, "s.bed", lines([(*r[:3], f"{r[4]}D", "g") for r in site_rows()])
            )
        },
    ]
    for source in sources:
        result = count(tmp_path, *RECORDS, annotation=None, settings=source)
        assert result.sites.equals(expected.sites), source
        assert result.genes[tiny.COUNTS].equals(expected.genes[tiny.COUNTS])


def lifted(folder, blocks, source=SEQUENCE, destination=None, settings=None, **texts):
    """The gene is on a contig 's' of another genome."""
    chain = chain_text(blocks, {"s": len(source)}, destination or {"c1": len(SEQUENCE)})
    texts = {"annotation": cds(contig="s"), "source_genome": f">s\n{source}\n"} | texts
    return count(folder, *RECORDS, settings=settings, **{"chain": chain} | texts)


def lost(result):
    table = result.filters.set_index("filter")["sites_removed"]
    return table[table > 0].drop("stop_codon", errors="ignore").to_dict()


WHOLE = [("s", 0, 31, "c1", 0, "+")]


def test_a_gene_from_the_minus_strand_of_another_genome(tmp_path):
    source, blocks = "AA" + reverse_complement(SEQUENCE), [("s", 2, 31, "c1", 0, "-")]
    exons = [(7, 28)]
    table = lines([DBNSFP_HEADER, *dbnsfp_rows(source, exons, "-", contig="chrS")])
    sites = [("s", 32 - at, 33 - at, *rest) for _, at, _, *rest in site_rows()]
    for texts in (
        {"annotation": cds(8, 28, "-", contig="s")},
        {"annotation": None, "source_genome": None, "dbnsfp": table},
        {"annotation": None, "degeneracy": lines(sites)},
    ):
        result = lifted(tmp_path, blocks, source, **texts)
        assert result.sites.equals(count(tmp_path, *RECORDS).sites), texts


@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        ([("s", 0, 12, "c1", 0, "+"), ("s", 13, 18, "c1", 13, "+")], {"not_lifted": 3}),
        ([*WHOLE, ("s", 29, 2, "c1", 13, "+")], {"ambiguous_lift": 6}),
        ([*WHOLE, ("s", 12, 1, "c2", 0, "+")], {"ambiguous_lift": 3}),
        ([("s", 0, 17, "c1", 0, "+"), ("s", 17, 14, "c2", 17, "+")], {"not_lifted": 9}),
        ([("s", 0, 12, "c1", 0, "+"), ("s", 12, 11, "c1", 15, "+")], {"not_lifted": 6}),
    ],
    ids=["gap", "many to one", "one to many", "two contigs", "insertion in a codon"],
)
def test_only_codons_that_lift_whole_and_once_are_kept(tmp_path, blocks, expected):
    result = lifted(tmp_path, blocks, destination={"c1": 31, "c2": 31}, source_genome=None)
    assert lost(result) == expected
    assert result.filters["sites_removed"].sum() + len(result.sites) == 21


def test_degeneracy_is_checked_in_the_destination(tmp_path):
    source = changed(SEQUENCE, {16: "A"})  # GAT, whose last base is 2-fold, where GCT is
    assert removed(lifted(tmp_path, WHOLE, source)) == {"degeneracy_changed": 1}
    assert removed(lifted(tmp_path, WHOLE, source, source_genome=None)) == {}
    listed = lines(site_rows(source, contig="s"))
    result = lifted(tmp_path, WHOLE, source, annotation=None, degeneracy=listed)
    assert set(range(6, 24)) - set(result.sites["position"]) == {14, 15, 17, 18}


def test_a_gene_that_does_not_lift_keeps_its_row(tmp_path):
    annotation = cds(contig="s") + cds(contig="other", attributes="ID=d;Parent=h")
    genes = lifted(tmp_path, WHOLE, annotation=annotation).genes.set_index("gene")
    assert genes["status"].to_dict() == {"g": "ok", "h": "not_lifted"}
    assert genes.loc["h", ["contig", "start"]].isna().all()


def test_an_isoform_that_does_not_lift_leaves_its_gene_alone(tmp_path):
    annotation = "".join(
        cds(start, end, contig="s", attributes=f'gene_id "g"; transcript_id "{start}";')
        for start, end in ((6, 26), (29, 31))
    )
    blocks = [("s", 0, 27, "c1", 0, "+")]
    result = lifted(tmp_path, blocks, annotation=annotation, settings={"isoforms": "all"})
    assert totals(result) == totals(count(tmp_path, *RECORDS))


TABLE = lines([DBNSFP_HEADER, *dbnsfp_rows(SEQUENCE, GENE, "+")])


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (
            {"chain": chain_text([("c1", 0, 31, "s", 0, "+")], {"c1": 31}, {"s": 40})},
            r"(?s)wrong direction.*source: c1 \(31 bases\).*destination: s \(40 bases\)",
        ),
        (
            {"chain": chain_text(WHOLE, {"s": 31}, {"c1": 99})},
            r"(?s)another assembly.*differ in length.*c1 \(99 bases\).*c1 \(31 bases\)",
        ),
        (
            {"annotation": cds(contig="NC_1")},
            r"(?s)share no contig.*NC_1 \(up to 26\).*s \(31 bases\).*contig_aliases",
        ),
        ({"annotation": cds(60, 80, contig="s")}, r"(?s)beyond a contig's end.*up to 80"),
        ({"source_genome": ">s\nACGT\n"}, r"(?s)source_genome.*another assembly.*4 bases"),
        ({"annotation": None, "degeneracy": "s\t1\t2\tg\t0\n"}, "Give it as `source_genome`"),
        ({"dbnsfp": TABLE}, "found annotation and dbnsfp"),
    ],
)
def test_a_chain_that_does_not_fit_is_named(tmp_path, texts, message):
    with pytest.raises(UserError, match=message):
        lifted(tmp_path, WHOLE, **{"source_genome": None} | texts)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"dbnsfp": TABLE.replace("refcodon", "codon")}, "no column 'refcodon'"),
        ({"dbnsfp": TABLE[:-20]}, "line 47 has fewer than 12"),
        ({"dbnsfp": TABLE.replace("\t9\t", "\tnine\t")}, "'nine'"),
        ({"dbnsfp": TABLE.replace("c1\t9\t", "c2\t9\t")}, "not sorted"),
        ({"dbnsfp": "".join(TABLE.splitlines(True)[:5])}, "no whole codon"),
        ({"dbnsfp": gzip.compress(TABLE.encode())[:-30]}, "truncated or damaged"),
        ({"sift4g": "CHROM\tPOS\tREF_ALLELE\n"}, "output of the SIFT 4G annotator"),
        ({"degeneracy": "c1\t5\t6\t0\n"}, "a gene and a degeneracy"),
        ({"degeneracy": lines([*site_rows(), ("c1", 1, 2, "g", 7)])}, "degeneracy '7'"),
    ],
)
def test_bad_lists_of_sites_are_named(tmp_path, texts, message):
    with pytest.raises(UserError, match=message):
        count(tmp_path, annotation=None, **texts)


def test_the_second_genome_gives_a_subset_of_the_sites_of_the_first(study, raw_files, counted):
    files = raw_files | {"annotation": None, "chain": study["chain"]}
    by_table = adaptrace.population_sites(**files, dbnsfp=study["dbnsfp"])
    files |= {"annotation": study["source_annotation"], "source_genome": study["source_genome"]}
    by_annotation = adaptrace.population_sites(**files)
    assert by_table.sites.equals(by_annotation.sites)
    ours, own = (result.sites.astype(str) for result in (by_table, counted))
    assert len(pd.merge(ours, own)) == len(ours) > 0.95 * len(own)
    absent = by_table.genes.query("status == 'not_lifted'")["gene"]
    assert absent.tolist() == ["gene000061", "gene000089", "gene000156", "gene000184"]
