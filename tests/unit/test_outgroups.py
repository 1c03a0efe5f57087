"""The ancestor from outgroup genomes, against a twin that pairs one base at a time."""

import io
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from Bio import Align, SeqIO

from adaptrace.errors import UserError
from adaptrace.genetics.contigs import Aliases
from adaptrace.population.genome import read_genome
from adaptrace.population.homologues import read_homologues
from adaptrace.population.maf_homologues import read_maf_homologues
from adaptrace.population.settings import Settings
from tests.unit.lift_data import lines, written
from tests.unit.tiny import SEQUENCE, changed, count, differences, removed, reverse_complement

LENGTH = len(SEQUENCE)


class Record(NamedTuple):
    """Both starts are on the forward strand. Operations run along the reference."""

    contig: str
    start: int
    scaffold: str
    first: int
    strand: str
    operations: str

    @property
    def end(self):
        return self.start + len(self.operations.replace("I", ""))

    @property
    def last(self):
        return self.first + len(self.operations.replace("D", ""))

    def pairs(self):
        ours = iter(range(self.start, self.end))
        theirs = iter(range(self.first, self.last)[:: -1 if self.strand == "-" else 1])
        columns = [(op != "I" and next(ours), op != "D" and next(theirs)) for op in self.operations]
        return [pair for pair, op in zip(columns, self.operations, strict=True) if op in "M=X"]

    def turned(self):
        operations = self.operations.translate(str.maketrans("ID", "DI"))
        operations = operations[::-1] if self.strand == "-" else operations
        return Record(self.scaffold, self.first, self.contig, self.start, self.strand, operations)


def paf(records, genomes):
    return lines(
        (
            *(r.scaffold, len(genomes[r.scaffold]), r.first, r.last, r.strand),
            *(r.contig, len(genomes[r.contig]), r.start, r.end, 1, 1, 60, "tp:A:P"),
            "cg:Z:" + "".join(f"1{op}" for op in r.operations),
        )
        for r in records
    )


def chain(records, genomes):
    rows = []
    for r in records:
        size = len(genomes[r.scaffold])
        edges = (size - r.last, size - r.first) if r.strand == "-" else (r.first, r.last)
        ours = r.contig, len(genomes[r.contig]), "+", r.start, r.end
        rows.append(("chain", 1, *ours, r.scaffold, size, r.strand, *edges))
        rows += [(int(op in "M=X"), int(op == "D"), int(op == "I")) for op in r.operations[:-1]]
        rows += [(1,), ()]
    return lines(rows, " ")


def maf_row(species, name, sequence, start, end, strand, gaps):
    letters = sequence[start:end] if strand == "+" else reverse_complement(sequence[start:end])
    letters = iter(letters)
    text = "".join("-" if is_gap else next(letters) for is_gap in gaps)
    first = start if strand == "+" else len(sequence) - end
    return "s", species + name, first, end - start, strand, len(sequence), text


def maf(records, genomes, species=("ref.", "out.")):
    """Every other block shows the reference's minus strand."""
    rows = [("##maf", "version=1")]
    for number, r in enumerate(records):
        operations, strands = r.operations, ("+", r.strand)
        if number % 2:
            operations, strands = operations[::-1], ("-", "+" if r.strand == "-" else "-")
        sides = (r.contig, r.start, r.end, "I"), (r.scaffold, r.first, r.last, "D")
        rows.append(("a", "score=0"))
        for own, (name, start, end, gap), strand in zip(species, sides, strands, strict=True):
            gaps = [op == gap for op in operations]
            rows.append(maf_row(own, name, genomes[name], start, end, strand, gaps))
        rows.append(())
    return lines(rows, " ")


def fasta(genomes, *names):
    return "".join(f">{name}\n{genomes[name]}\n" for name in names)


def twin(records, genomes, places, *, by_span):
    """A MAF counts an outgroup's base as used even where it is inserted."""
    pairs = [((r.contig, a), (r.scaffold, b), r.strand) for r in records for a, b in r.pairs()]
    uses = Counter(theirs for _, theirs, _ in pairs)
    if by_span:
        uses = Counter((r.scaffold, b) for r in records for b in range(r.first, r.last))
    found = []
    for place in places:
        own = [(theirs, strand) for ours, theirs, strand in pairs if ours == place]
        if len(own) != 1 or uses[own[0][0]] > 1:
            found.append("2" if own else "N")
        else:
            (scaffold, position), strand = own[0]
            letter = genomes[scaffold][position]
            found.append(letter if strand == "+" else reverse_complement(letter))
    return "".join(found)


@pytest.mark.parametrize("seed", range(25))
def test_every_format_agrees_with_the_twin(tmp_path, seed):
    rng = np.random.default_rng(seed)
    genomes = {
        name: "".join(rng.choice(list("ACGT" * 5 + "N"), size))
        for name, size in {"c1": 90, "c2": 70, "s1": 100, "s2": 80}.items()
    }
    records = [
        Record(
            f"c{rng.integers(1, 3)}",
            int(rng.integers(45)),
            f"s{rng.integers(1, 3)}",
            int(rng.integers(55)),
            "+-"[rng.integers(2)],
            "M" + "".join(rng.choice(list("MMMM=XID"), rng.integers(22))) + "M",
        )
        for _ in range(6)
    ]
    pieces = [("c1", 3, 20), ("c1", 24, 60), ("c2", 0, 9), ("c2", 15, 70)]
    places = [(contig, at) for contig, start, end in pieces for at in range(start, end)]
    reference = written(tmp_path, "reference.fa", fasta(genomes, "c1", "c2"))
    outgroup = written(tmp_path, "outgroup.fa", fasta(genomes, "s2", "s1"))
    table = pd.DataFrame(pieces, columns=["contig", "start", "end"])
    genome, _ = read_genome(reference, Aliases({}), table, {})

    def letters(homologues):
        return "".join("ACGTN2"[base] for base in homologues.bases)

    cautions, expected = [], twin(records, genomes, places, by_span=False)
    for write in (paf, chain):
        for own in (records, [record.turned() for record in records]):
            path = written(tmp_path, "alignment", write(own, genomes))
            assert letters(read_homologues(outgroup, path, genome, cautions)) == expected
    for species in (("ref.", "out."), ("", "")):
        path = written(tmp_path, "alignment.maf", maf(records, genomes, species))
        (found,) = read_maf_homologues([path], genome, Settings(), cautions)
        assert letters(found) == twin(records, genomes, places, by_span=True)
    assert not cautions
    # Another reader finds the same pairs in the MAF that this test wrote.
    for record, block in zip(
        records, Align.parse(io.StringIO(path.read_text()), "maf"), strict=True
    ):
        assert {(a, b) for a, b in block.indices.T.tolist() if min(a, b) >= 0} == {*record.pairs()}


def test_a_real_chain_gives_the_bases_that_another_reader_pairs(tmp_path, shared):
    folder, paths, sequences = shared / "data/genome/cross_species", [], {}
    for name, mark in (("hg38", "."), ("q2bit", "_")):
        with (folder / f"{name}{mark}micro_sample.2bit").open("rb") as stream:
            own = {record.id: str(record.seq).upper() for record in SeqIO.parse(stream, "twobit")}
        paths.append(written(tmp_path, f"{name}.fa", fasta(own, *own)))
        sequences[name] = own
    pairs = []
    for block in Align.parse(folder / "align_micro_sample.chain", "chain"):
        is_reversed = block.coordinates[1, 0] > block.coordinates[1, -1]
        both = block.indices[:, (block.indices >= 0).all(axis=0)].T.tolist()
        pairs += [(ours, (block.query.id, theirs), is_reversed) for ours, theirs in both]
    contig = block.target.id
    size, uses = len(sequences["hg38"][contig]), Counter(p for pair in pairs for p in pair[:2])
    expected = ["N"] * size
    for ours, theirs, is_reversed in pairs:
        letter = sequences["q2bit"][theirs[0]][theirs[1]]
        letter = reverse_complement(letter) if is_reversed else letter
        expected[ours] = letter if uses[ours] == uses[theirs] == 1 else "2"
    pieces = pd.DataFrame({"contig": [contig], "start": 0, "end": size})
    genome, _ = read_genome(paths[0], Aliases({}), pieces, {})
    found = read_homologues(paths[1], folder / "align_micro_sample.chain", genome, [])
    assert set(expected) == set("ACGTN2")
    assert ["ACGTN2"[base] for base in found.bases] == expected


def whole(scaffold, start=0, end=LENGTH, contig="c1"):
    return Record(contig, start, scaffold, start, "+", "M" * (end - start))


def with_outgroups(folder, *outgroups, calls=(), **options):
    """Each outgroup is its sequence, and the stretches of it that are aligned."""
    genomes, alignments = [], []
    for number, (sequence, *stretches) in enumerate(outgroups):
        own = {"c1": SEQUENCE, "s": sequence}
        records = [whole("s", *stretch) for stretch in stretches or [()]]
        genomes.append(written(folder, f"{number}.fa", fasta(own, "s")))
        alignments.append(written(folder, f"{number}.paf", paf(records, own)))
    settings = {"outgroup_genomes": genomes, "outgroup_alignments": alignments} | options
    return count(folder, *calls, ancestor=None, settings=settings)


def test_a_site_is_polarised_only_where_the_outgroups_agree(tmp_path):
    near, far = changed(SEQUENCE, {9: "A", 11: "C", 14: "G"}), changed(SEQUENCE, {9: "A", 11: "C"})
    result = with_outgroups(tmp_path, [near], [far.lower()], calls=["11 T C 0/0 0/1"])
    assert differences(result) == {"dn": 1, "ps": 1, "n_neut": -1}
    assert removed(result) == {"outgroups_disagree": 1}
    assert "With one outgroup" in with_outgroups(tmp_path, [near]).summary


def test_unaligned_and_multiply_aligned_sites_leave_every_total(tmp_path):
    diverged = changed(SEQUENCE, {9: "A", 20: "C"})
    result = with_outgroups(tmp_path, [diverged, (11, 31)], [diverged, (0, 20), (17, 31)])
    assert removed(result) == {"unaligned": 6, "multiply_aligned": 3}
    assert differences(result) == {"n_func": -7, "n_neut": -2}


def maf_of(rows, length=LENGTH):
    return "a\n" + "".join(f"s {name} 0 {LENGTH} + {length} {text}\n" for name, text in rows)


def from_maf(folder, text, **settings):
    return count(folder, ancestor=None, maf=text, settings=settings)


def test_the_species_of_a_maf_can_be_chosen(tmp_path):
    old = changed(SEQUENCE, {9: "A"})
    rows = [("Anc0.x", SEQUENCE), ("GCA_1.2.c1", SEQUENCE), ("a.s", old), ("b.s.1", old)]
    chosen = {"maf_reference": "GCA_1.2", "outgroup_species": ["a", "b"]}
    assert differences(from_maf(tmp_path, maf_of(rows), **chosen)) == {"dn": 1}
    with pytest.raises(UserError, match=r"over 2 species.*Anc0, a, b.*\n.*`outgroup_species`"):
        from_maf(tmp_path, maf_of(rows), maf_reference="GCA_1.2")
    with pytest.raises(UserError, match=r"taken to be Anc0. If it is another, set `maf_reference`"):
        from_maf(tmp_path, maf_of(rows), outgroup_species="a")
    with pytest.raises(UserError, match=r"has no species 'B'.\nDid you mean 'b'"):
        from_maf(tmp_path, maf_of(rows), **chosen | {"outgroup_species": "a,B"})


def test_a_wrong_base_in_a_maf_is_counted_and_dropped(tmp_path):
    rows = [("ref.c1", changed(SEQUENCE, {9: "A"})), ("a.s", changed(SEQUENCE, {9: "A"}))]
    result = from_maf(tmp_path, maf_of(rows))
    assert removed(result) == {"unaligned": 1}
    assert "1 of 21 coding bases of ref differ" in result.summary
    assert "c1:9 is not G" in result.summary


_PAIR = [("ref.c1", SEQUENCE), ("a.s", SEQUENCE)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (maf_of(_PAIR, 40), r"another assembly.*\n.*c1 \(40 bases, not 31\)"),
        (maf_of([("ref.c1", SEQUENCE[::-1]), _PAIR[1]]), "differ from.*\n.*another assembly"),
        (maf_of(_PAIR)[:-5], "line 3 does not have the 31 bases"),
        (maf_of(_PAIR)[:-40], "line 3 is not 's name"),
        (maf_of(_PAIR[:1]), "no species beside ref"),
        (maf_of([*_PAIR, ("a.t", SEQUENCE)]), "only 0 of 21(.|\n)*given twice"),
        (maf_of([*_PAIR, ("ref.c1", SEQUENCE)]), "only 0 of 21(.|\n)*given twice"),
        (">c1\nACGT\n", "line 1 is no line of a MAF"),
        ("##maf version=1\n", "holds no alignment"),
    ],
)
def test_a_bad_maf_is_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        from_maf(tmp_path, text)


_GENOMES = {"c1": SEQUENCE, "c9": SEQUENCE, "s": SEQUENCE, "t": SEQUENCE}
_PAF = paf([whole("s")], _GENOMES)


def from_pair(folder, alignment, genome=f">s\n{SEQUENCE}\n"):
    return count(folder, ancestor=None, outgroup_genomes=genome, outgroup_alignments=alignment)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([paf([whole("s")], _GENOMES | {"c1": "A" * 50})], r"c1 \(50 bases, not 31\)"),
        ([paf([whole("s", contig="c9")], _GENOMES)], "1 of 1 aligned contigs are not in.*: c9"),
        ([_PAF, f">s\n{SEQUENCE}A\n"], r"s \(31 bases, not 32\)"),
        ([_PAF, f">other\n{SEQUENCE}\n"], "are not in(.|\n)*same order"),
        ([_PAF, f">s\n{'A' * LENGTH}\n"], "differs from.* at 18 of 21"),
        ([paf([whole("s", 0, 6)], _GENOMES)], "only 1 of 21 coding bases"),
        ([_PAF.partition("\tcg")[0]], "line 1 has no cg:Z:(.|\n)*with -c"),
        ([_PAF[:-9]], "line 1 has a CIGAR that does not span"),
        ([_PAF + _PAF[:12]], "line 2 is no PAF record"),
        ([maf_of(_PAIR)], "Give it as `maf`"),
        ([""], "holds no alignment"),
    ],
)
def test_a_bad_pairwise_alignment_is_named(tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        from_pair(tmp_path, *files)


def test_a_few_contigs_that_do_not_fit_are_counted(tmp_path):
    records = [whole("s", 0, 20), whole("t", 20, 31), whole("s", 0, 9, "c9")]
    result = from_pair(tmp_path, paf(records, _GENOMES))
    assert removed(result) == {"unaligned": 3}
    assert "1 of 2 aligned contigs are not in reference.txt: c9" in result.summary
    assert "1 of 2 aligned contigs are not in outgroup_genomes.txt: t" in result.summary


def test_inputs_that_do_not_go_together(tmp_path):
    with pytest.raises(UserError, match="1 `outgroup_genomes` and 0 `outgroup_alignments`"):
        count(tmp_path, ancestor=None, outgroup_genomes=">s\nA\n")
    with pytest.raises(UserError, match="either `ancestor` or `maf`"):
        count(tmp_path, maf=maf_of(_PAIR))
    with pytest.raises(UserError, match="go with the input `maf`"):
        count(tmp_path, settings={"outgroup_species": "a"})
