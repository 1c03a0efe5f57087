import bz2
import gzip
import io
import lzma
import pickle
import random
import tarfile
import zipfile
from contextlib import suppress

import pytest

from adaptrace.errors import UserError
from adaptrace.formats.alignments import AlignmentError, parse_alignment
from adaptrace.formats.gene_files import gene_files, gene_name

ROWS = {"cat": "ATGAAACCCGGG", "dog": "ATGAAG---GGT"}
FASTA = ">cat\nATGAAA\nCCCGGG\n>dog\nATGAAG\n---GGT\n"
PHYLIP = "2 12\ncat  ATGAAACCCGGG\ndog  ATGAAG---GGT\n"
NEXUS = (
    "#NEXUS\nbegin data;\ndimensions ntax=2 nchar=12;\nformat datatype=dna gap=-;\nmatrix\n"
    "cat ATGAAACCCGGG\ndog ATGAAG---GGT\n;\nend;\n"
)
DIALECTS = {
    "fasta": FASTA,
    "fasta, loose": "; note\n> cat\naug aaa\n\nccc ggg\n >dog\n.....g~~~..u",
    "one line each": PHYLIP,
    "one space": "2 12\ncat ATG AAA CCC GGG\ndog ATG AAG --- GGT\n",
    "names apart": " 2 12 GC\n\ncat\nATGAAA   6\nCCCGGG  12\n\ndog\n.....G\n---..T\n12\n",
    "wrapped": "2 12\ncat ATGAAA\nCCCGGG\ndog ATGAAG\n---GGT\n",
    "interleaved": "2 12\ncat       ATGAAA\ndog       ATGAAG\n\n  CCCGGG\n  ---GGT\n",
    "names first": "2 12 I\ncat\ndog\n1\nATGAAA\n.....G\n7\nCCCGGG\n---..T\n",
    "names repeated": "2 12\ncat ATGAAA\ndog ATGAAG\n\ncat CCCGGG\ndog ---GGT\n",
    "gene lengths": PHYLIP.replace("2 12", "2 12 G\nG 2 1 3"),
    "gene of each site": PHYLIP.replace("2 12", "2 12 G\nG 2\n1122"),
    "notes": PHYLIP + "\nFrom a survey (1999)\n--------------------\n5 300 G\nG 2 40 60\n",
    "nexus": NEXUS,
    "clustal": "CLUSTAL W\n\ncat   ATGAAACCCGGG\ndog   ATGAAG---GGT\n",
    "stockholm": "# STOCKHOLM 1.0\ncat ATGAAACCCGGG\ndog ATGAAG...GGT\n//\n",
}
SAVED = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "bare CR": lambda text: text.replace("\n", "\r"),
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "title": lambda text: "\nMy gene, aligned\n\n" + text + "\n\n",
}


def rows(text):
    names, letters = parse_alignment(text.encode())
    return {name: row.tobytes().decode() for name, row in zip(names, letters, strict=True)}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_alignment(dialect, saved):
    assert rows(SAVED[saved](DIALECTS[dialect])) == ROWS


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (">a b>c \nATG\n>é\nATG", ["a b>c", "é"]),
        ("2 3\nFelis catuATG\nDog       ATG", ["Felis catu", "Dog"]),
        ("2 3\nFelis catus  ATG\nclone 2\tATG", ["Felis catus", "clone 2"]),
        ("2 3\nlong_name_1234 ATG\nlong_name_2234 ATG", ["long_name_1234", "long_name_2234"]),
        ("2 3\n1\nATG\n2\nATG", ["1", "2"]),
        ("2 3\n3\nATG\n2\nATG", ["3", "2"]),
        ("2 3\n2\nATG\n3\nATG", ["2", "3"]),
        ("2 3\n>a\nATG\n>b\nATG", ["a", "b"]),
    ],
)
def test_names(text, names):
    assert rows(text) == dict.fromkeys(names, "ATG")


def test_special_letters():
    assert rows(">a\nA-ryx?!*\n>b\n........") == dict.fromkeys("ab", "A-RYX?NN")
    assert rows(">a\n...AAACCC\n>b\nATGA....T") == {"a": "---AAACCC", "b": "ATGA----T"}


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        (" \n", "empty_file", "empty"),
        (">a\n>b\n", "empty_file", "no bases"),
        ("hello", "unreadable", "'hello'"),
        (">\nATG", "unreadable", "no name"),
        ("ATGAAA\n>b\nATGAAA", "unreadable", "Line 1"),
        (">a\nATG\n>b\nAT\n>c\nATG", "unequal_lengths", "'b' (line 3) has 2"),
        (FASTA + FASTA, "duplicate_names", "'cat' (line 7)"),
        (PHYLIP.replace("dog", "cat"), "duplicate_names", "'cat' (line 3)"),
        (NEXUS.replace("dog", "cat"), "duplicate_names", "'cat'"),
        (">a\nATG\n>b\nA\u2013G", "not_nucleotides", "at position 2"),
        (">a\nMKLEPQ\n>b\nMKLEPF", "not_nucleotides", "protein"),
        ("2 6\na  MKLEPQ\nb  MKLEPF", "not_nucleotides", "protein"),
        (PHYLIP.replace("AAG", "AJG"), "not_nucleotides", "'dog' (line 3) has 'J' at position 5"),
        (PHYLIP.replace("CCC", ""), "unequal_lengths", "'cat' (line 2) has 9"),
        (PHYLIP.replace("12", "15"), "unequal_lengths", "'cat' (line 2) has 12"),
        (PHYLIP.replace("2 12", "3 12"), "unreadable", "2 of the 3"),
        (PHYLIP.replace("2 12", "1 12"), "unreadable", "go on at line 3"),
        (DIALECTS["interleaved"].replace("12", "6"), "unreadable", "go on at line 5"),
        (PHYLIP + "\n" + PHYLIP, "unreadable", "second from line 5"),
        (PHYLIP + "next\n" + DIALECTS["names first"], "unreadable", "several"),
        (DIALECTS["stockholm"] * 2, "unreadable", "several"),
        (PHYLIP.replace("12", "12 P"), "unreadable", "patterns"),
        ("2 3\nCAT\nTAG\nAAA\nCCC", "unreadable", "sequential or interleaved"),
        ("#NEXUS\nbegin trees;", "unreadable", "NEXUS"),
    ],
)
def test_refusals(text, status, words):
    with pytest.raises(AlignmentError) as caught:
        rows(text)
    error = pickle.loads(pickle.dumps(caught.value))
    assert words in str(error)
    assert error.status == status
    assert "\n" not in str(error)


def test_mutated_alignments_raise_only_user_errors():
    rng = random.Random(1)
    for _ in range(3000):
        content = bytearray(rng.choice(list(DIALECTS.values())).encode())
        for _ in range(rng.randint(1, 4)):
            place = rng.randrange(len(content) + 1)
            added = rng.choices(b"AT.-> \n\r\t0129GI;#\0\xff", k=rng.randint(0, 2))
            content[place : place + rng.choice([0, 1, 8])] = added
        with suppress(UserError):
            names, letters = parse_alignment(bytes(content))
            assert len(set(names)) == len(letters)
            assert set(letters.tobytes()) <= set(b"ACGTRYSWKMBDHVNX-?")


@pytest.mark.parametrize(
    ("filename", "gene"),
    [
        ("genes/ENSG001.5.fa", "ENSG001.5"),
        ("genes/abc.CDS.aln.Fasta.GZ", "abc"),
        ("FAS.fas", "FAS"),
        ("a.fa.b.treefile", "a.fa.b"),
    ],
)
def test_gene_name(filename, gene):
    assert gene_name(filename) == gene


def test_a_backslash_is_a_folder_only_in_a_zip(tmp_path):
    (path := tmp_path / r"Dsim\Adh.fa").write_text(FASTA)
    with zipfile.ZipFile(packed := tmp_path / "genes.zip", "w") as archive:
        archive.writestr(r"genes\per.fa", FASTA)
    assert [file.gene for file in gene_files([path, packed])] == [r"Dsim\Adh", "per"]


CONTENT = FASTA.encode()
MEMBERS = {
    "set/a.fa": CONTENT,
    "set/b.fa.gz": gzip.compress(CONTENT),
    "set/bad.fa.gz": gzip.compress(CONTENT)[:-9],
    "set/c.fa.bz2": bz2.compress(CONTENT),
    "set/d.fa.xz": lzma.compress(CONTENT),
    **dict.fromkeys(["set/._a.fa", "__MACOSX/e.fa", "set/README.txt", "set/a.fa.fai"], b"other"),
}


def packed(folder, suffix):
    path = folder / f"genes.{suffix}"
    if suffix == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.mkdir("set")
            for name, content in MEMBERS.items():
                archive.writestr(name, content)
        return path
    compression = {"tar": "", "tgz": "gz"}.get(suffix, suffix.removeprefix("tar."))
    with tarfile.open(path, f"w:{compression}") as archive:
        for name, content in MEMBERS.items():
            member = tarfile.TarInfo(f"./{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def summary(paths):
    return [(file.gene, file.content, bool(file.problem)) for file in gene_files(paths)]


GENES = [
    (gene, b"" if gene == "bad" else CONTENT, gene == "bad") for gene in ["a", "b", "bad", "c", "d"]
]
ARCHIVES = ["zip", "tar", "tgz", "tar.gz", "tar.bz2", "tar.xz"]


def test_loose_files(tmp_path):
    for name, content in MEMBERS.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    paths = [*sorted(tmp_path.rglob("*")), tmp_path / "gone.fa"]
    assert summary(paths) == [*GENES, ("gone", b"", True)]


@pytest.mark.parametrize("suffix", ARCHIVES)
def test_archives(tmp_path, suffix):
    path = packed(tmp_path, suffix)
    assert summary([path]) == GENES
    assert next(gene_files([path])).source.replace("!./", "!") == f"{path}!set/a.fa"


@pytest.mark.parametrize("suffix", ARCHIVES)
def test_a_cut_archive_is_an_error(tmp_path, suffix):
    path = packed(tmp_path, suffix)
    whole = path.read_bytes()
    for size in [0, 520, 1024, 1100] if suffix == "tar" else [0, len(whole) // 2, len(whole) - 3]:
        path.write_bytes(whole[:size])
        with pytest.raises(UserError, match="truncated or damaged"):
            summary([path])


@pytest.mark.parametrize("suffix", ARCHIVES)
def test_mutated_archives_raise_only_user_errors(tmp_path, suffix):
    path, rng = packed(tmp_path, suffix), random.Random(2)
    whole = path.read_bytes()
    for _ in range(100):
        content = bytearray(whole)
        content[rng.randrange(len(content))] = rng.randrange(256)
        path.write_bytes(content)
        with suppress(UserError):
            summary([path])


@pytest.mark.parametrize(
    "name", ["lysozyme/lysozymeLarge.nuc", "mito_apes/mtCDNApri.nuc", "mx/myxovirus.aln"]
)
def test_published_paml_files_equal_their_fasta(shared, name):
    path = shared / "data/codon" / name
    assert rows(path.read_text()) == rows(path.with_name("alignment.fasta").read_text())


@pytest.mark.parametrize(
    ("pattern", "count"),
    [("*/*.tar.gz", 331), ("*/*.zip", 12), ("*/genes/*", 132), ("*/*.fasta", 5)],
)
def test_published_gene_sets(shared, pattern, count):
    files = gene_files((shared / "data/codon").glob(pattern))
    assert [parse_alignment(file.content).letters.shape[1] % 3 for file in files] == [0] * count
