"""Every reader, on files as people save them."""

import bz2
import csv
import gzip
import io
import lzma
import re
from contextlib import suppress
from datetime import date
from functools import partial
from unicodedata import normalize

import openpyxl
import pytest
import yaml

from adaptrace import UserError
from adaptrace.config.loading import load
from adaptrace.formats.tables import read_table
from tests.unit import tiny
from tests.unit.readers import READERS, plain
from tests.verification.fuzzing import failures


def cells(text):
    return [line.split("\t") for line in text.splitlines()]


def separated(text, separator, **options):
    csv.writer(out := io.StringIO(), delimiter=separator, **options).writerows(cells(text))
    return out.getvalue()


def workbook(*sheets, edit=lambda sheet: None):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append([typed(cell) for cell in row])
        edit(sheet)
    book.save(out := io.BytesIO())
    return out.getvalue()


def typed(cell):
    with suppress(TypeError, ValueError):
        return float(cell)
    return cell or None


def padded(text):
    """As a spreadsheet saves a table with a title above it and empty cells around it."""
    width = len(cells(text)[0]) + 1
    rows = [["Table S1. Genes, and more"], [], *cells(text), []]
    return "".join("\t".join([*row, *[""] * width][:width]) + "\n" for row in rows)


def in_header(change):
    return lambda text: re.sub(r"\A.*", lambda line: change(line[0]), text)


ANY = {
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "no last line end": lambda text: text.rstrip("\n"),
    "empty lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "spaces at line ends": lambda text: text.replace("\n", " \n"),
    "accents as on macOS": partial(normalize, "NFD"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
}
ROWS = ANY | {
    "commas": partial(separated, separator=","),
    "semicolons": lambda text: separated(re.sub(r"(\d)\.(\d)", r"\1,\2", text), ";"),
    "quotes": partial(separated, separator="\t", quoting=csv.QUOTE_ALL),
    "stray spaces": lambda text: text.replace("\t", " \t\xa0"),
    "title": lambda text: "Table S1. Our genes\n\n" + text,
    "padded title": padded,
    "padded title and commas": lambda text: separated(padded(text), ","),
    "Excel's separator line": lambda text: "sep=;\n" + separated(text, ";"),
    "xlsx": lambda text: workbook(cells(text)),
    "xlsx with a title": lambda text: workbook(cells(padded(text))),
    "xlsx from B3": lambda text: workbook([[], [], *(["", *row] for row in cells(text))]),
}
FORMS = {
    "text": ANY,
    "rows": ROWS,
    "table": ROWS | {"capitals": in_header(str.upper)},
}
REFUSED = {
    "Excel's Unicode text": (lambda text: text.encode("utf-16"), "not UTF-8"),
    "cut gzip": (lambda text: gzip.compress(text.encode())[:-12], "truncated|cannot be read"),
}

PACKED = ("gzip", "bzip2", "xz")
EXCEPTIONS = {
    ("genome", "old Mac"): "carriage return",
    ("dbNSFP", "old Mac"): "carriage return",
    ("SIFT 4G", "old Mac"): "carriage return",
    **{("genome", form): "gzip or bgzip" for form in PACKED[1:]},
    **{("configuration", form): "plain text" for form in PACKED},
}
# Paths, and the names that bcftools is asked for, must stay as they are.
VERBATIM = {("configuration", "accents as on macOS"), ("VCF", "accents as on macOS")}


def read(name, folder, content):
    path = folder / "Zoë's files (2)" / READERS[name].file
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return plain(READERS[name].read(path))


@pytest.mark.parametrize("name", READERS)
def test_each_form_gives_the_clean_result_or_names_its_cause(tmp_path, name):
    text = READERS[name].text
    clean = read(name, tmp_path, text)
    assert clean
    for form, save in FORMS[READERS[name].form].items():
        if (name, form) in EXCEPTIONS:
            with pytest.raises(UserError, match=EXCEPTIONS[name, form]):
                read(name, tmp_path, save(text))
        elif (name, form) not in VERBATIM:
            assert read(name, tmp_path, save(text)) == clean, form
    for save, message in REFUSED.values():
        with pytest.raises(UserError, match=message):
            read(name, tmp_path, save(text))


@pytest.mark.parametrize("name", READERS)
def test_damage_gives_a_result_or_a_message(name):
    assert list(failures(name, cases=40, seed=1)) == []


@pytest.mark.parametrize("name", [name for name, own in READERS.items() if "TP53" in own.text])
def test_genes_that_became_dates_are_refused(tmp_path, name):
    text = READERS[name].text
    saved = [text.replace("TP53", word) for word in ("2-Sep", "01. Mrz", "3/1/2024", "2.31E+19")]
    dated = [[date(2024, 3, 1) if cell == "TP53" else cell for cell in row] for row in cells(text)]
    for content in [*saved, workbook(dated)]:
        with pytest.raises(UserError, match="turned into dates"):
            read(name, tmp_path, content)


def test_names_that_only_resemble_dates_are_kept(tmp_path):
    genes = ["SEPT2", "Sep2", "sep-1", "oct-2", "MARCH1", "2310009E13", "7157", "14-3-3", "5-HT2A"]
    assert read("gene list", tmp_path, "\n".join(["TP53 targets", *genes])) == genes


def test_merged_cells_hold_for_each_row_and_hidden_sheets_do_not_count(tmp_path):
    def edit(sheet):
        sheet.merge_cells("A2:A3")
        sheet.sheet_state = "hidden" if sheet["A1"].value == "notes" else "visible"

    text = READERS["gene sets"].text
    merged = workbook(cells(text), [["notes"]], edit=edit)
    assert read("gene sets", tmp_path, merged) == read("gene sets", tmp_path, text)


TABLE = [["gene", "age"], [], ["Adh", "1"], ["TP53", "old"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gene table", workbook(TABLE), "line 4, column 'age': 'old'"),
        ("gene table", workbook(TABLE, TABLE), "several sheets with data: Sheet1, Sheet2"),
        ("gene table", workbook(TABLE)[:-99], "cannot be read as a spreadsheet"),
        ("gene table", workbook([]), "is empty"),
        ("tissues", "gene;a;b\nAdh;0,5;1.400\nper;2;3\n", "'1.400' could have '.' between"),
        ("labelled sites", "0\t\n1\t", "single column"),
        ("sexes", "\tsex\ns1\tmale\tF\n", "several columns without a name"),
        ("salmon counts", "Name\tEffectiveLength\tTPM\nt1\t750.5\t2\n", "no column of counts"),
        ("salmon counts", "Name\tTPM\tNumReads\nt1\t2\t\n", "'NumReads' is empty"),
        ("read counts", "gene\tr1\tr2\n\t1\t2\n\t3\t4\n", "names no gene"),
        ("MAF", "", "is empty"),
        ("site list", "c1;5\t7\tAdh\t0\n", "columns 4 and 5"),
        ("BED", "c1\t0\t1,300\n", "line 1: found"),
        ("BED", "c1;1\xa0300;2\xa0400\n", "line 1: found"),
        ("BED", "c1\t#REF!\t10\nc1\t20\t30\n", "line 1: found"),
        ("genome", b">c1\n" + b"A" * 9999 + b"\n>c2 \xe9\nA\n", "not UTF-8"),
        ("configuration", "seed: 2024-13-01", "not valid YAML"),
        ("configuration", "seed: " + "[" * 2000, "not valid YAML"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_doubtful_files_name_the_cause(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        read(name, tmp_path, content)


def test_a_download_that_was_unpacked_may_keep_its_suffix(tmp_path):
    (path := tmp_path / "genes.tsv.gz").write_text("gene\tage\nAdh\t1.5\n")
    assert read_table(path).numbers("age").tolist() == [1.5]


@pytest.mark.parametrize(("first", "count"), [("1e+05", 100_000), ("NA", None)])
def test_counts_without_a_header_keep_their_first_gene(tmp_path, first, count):
    text = f"Adh\t{first}\nper\t7\ntim\t2\n\t9\n"
    assert read("HTSeq counts", tmp_path, text) == [["Adh", count], ["per", 7], ["tim", 2]]


def test_a_map_may_have_gaps_and_numbers_with_decimals(tmp_path):
    text = "symbol,entrez\nAdh,\nTP53,7157.0\n-,5.0\n"
    assert read("id map of evidence", tmp_path, text)[1] == ["b", ["5", "TP53"]]


def test_a_totals_row_is_no_gene(tmp_path):
    text = READERS["tissues"].text
    assert read("tissues", tmp_path, text + "Total\t22\t1403\n") == read("tissues", tmp_path, text)


@pytest.mark.parametrize(
    ("name", "start", "filler", "megabytes", "message"),
    [
        ("gene table", "gene" + "\t1" * 999, "\n1" + "\t" * 999, 51, "over 50,000,000 cells"),
        ("gene table", "", "a\t", 11, "a line of over 10,000,000"),
        ("Newick", "", "(a,", 6, "over 5 MB"),
        ("FASTA", ">a\n", "A", 201, "over 200 MB"),
        ("configuration", "", "a: 1\n", 3, "over 2 MB"),
    ],
    ids=["cells", "line", "tree", "alignment", "configuration"],
)
def test_input_past_a_limit_is_refused_before_it_is_parsed(
    tmp_path, name, start, filler, megabytes, message
):
    """The file's end is cut off, which a reader that got there would report instead."""
    megabyte = gzip.compress((filler * (10**6 // len(filler))).encode())
    content = gzip.compress(start.encode()) + megabyte * (megabytes + 3)
    with pytest.raises(UserError, match=message):
        read(name, tmp_path, content[:-9])


def test_a_stray_cell_does_not_exhaust_the_memory(tmp_path):
    stray = workbook(TABLE, edit=lambda sheet: sheet.cell(1_048_576, 16_384, "x"))
    (path := tmp_path / "genes.xlsx").write_bytes(stray)
    with pytest.raises(UserError, match="stray cells"):
        read_table(path)


def test_names_in_a_configuration_stay_as_typed(tmp_path):
    inputs = ", ".join(f"{key}: '{path}'" for key, path in tiny.write(tmp_path).items())
    (path := tmp_path / "run.yaml").write_text(
        f"seed: 1\nanalyses:\n  01:\n    method: population_sites\n    inputs: {{{inputs}}}\n"
        "    settings:\n      samples: [010, 1.10, 1.1, NO, 2024-03-01, 3_1, 12:30]\n"
        "      contig_aliases: {01: chr1}\n      min_call_rate: 0.50\n      min_depth: 1_000\n"
    )
    project = load(yaml.safe_load(path.read_text()) | {"seed": 7}, path)  # as Snakemake gives it
    settings = project.analyses["01"].settings
    assert settings.samples == ["010", "1.10", "1.1", "NO", "2024-03-01", "3_1", "12:30"]
    assert settings.contig_aliases == {"01": "chr1"}
    assert (settings.min_call_rate, settings.min_depth, project.seed) == (0.5, 1000, 7)
