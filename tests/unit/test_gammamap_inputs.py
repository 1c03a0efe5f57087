"""From alignments and from VCFs to codon counts."""

import gzip
import zipfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import adaptrace
from adaptrace import UserError
from adaptrace.formats.codon_counts import write_codon_counts
from adaptrace.gamma import study as studies
from adaptrace.gamma.analysis import read_study
from adaptrace.gamma.settings import Inputs, Settings
from tests.unit import tiny
from tests.unit.gammamap_twin import TRIPLETS

LINEAGES = {"mel": "dmel", "sim": "dsim"}
GENE = {"dmel_1": "ATGAAACTG", "dmel_2": "ATGAAGCTG", "dsim_1": "ATGGAACTG"}
COUNTS = ["ATG:2;AAA:1,AAG:1;CTG:2", "ATG:1;GAA:1;CTG:1"]


def fasta(sequences):
    return "".join(f">{name}\n{bases}\n" for name, bases in sequences.items())


def read(folder, files, tree=None, **options):
    for name, sequences in files.items():
        (path := folder / "loci" / name).parent.mkdir(parents=True, exist_ok=True)
        content = sequences if isinstance(sequences, str | bytes) else fasta(sequences)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    if tree:
        (folder / "tree.nwk").write_text(tree)
    inputs = Inputs(alignments=folder / "loci", tree=tree and folder / "tree.nwk")
    return read_study(inputs, Settings(**{"lineages": LINEAGES} | options), 1)


def shown(study):
    def sample(counts):
        return ",".join(f"{TRIPLETS[c]}:{counts[c]}" for c in np.flatnonzero(counts)) or "-"

    return [";".join(map(sample, own)) for own in study.counts]


def statuses(study):
    return dict(zip(study.given["locus"], study.given["status"], strict=True))


MEL, SIM = ({name: bases for name, bases in GENE.items() if own in name} for own in ("mel", "sim"))
ANONYMOUS = {"x": GENE["dmel_1"], "y": GENE["dmel_2"]}, {"x": GENE["dsim_1"]}


@pytest.mark.parametrize(
    "files",
    [
        {"g1.fa": GENE},
        {"g1.fa": "\ufeff" + fasta(GENE).swapcase().replace("\n", "\r\n\r\n"), "README": "Loci"},
        {"g1.fasta.gz": gzip.compress(fasta(GENE).encode()), "tree.nwk": "(mel,sim);"},
        {"g1.fa": {name: bases + "TAA" for name, bases in GENE.items()}},
        {"g1.m.fa": MEL, "g1.s.fa": SIM},
        {"melanogaster-g1.fa": MEL, "simulans-g1.fa": {"dsim_1": GENE["dsim_1"] + "TGA"}},
        {"g1_Dmel.fa": ANONYMOUS[0], "g1_Dsim.fa": ANONYMOUS[1]},
        {"dmel/g1.fa": ANONYMOUS[0], "dsim/g1.fa": ANONYMOUS[1]},
        {"g1/dmel.fa": ANONYMOUS[0], "g1/dsim.fa": ANONYMOUS[1]},
    ],
)
def test_every_layout_gives_the_same_counts(tmp_path, files):
    study = read(tmp_path, files)
    assert (study.loci, shown(study)) == (["g1"], COUNTS)


@pytest.mark.parametrize(
    "layout",
    ["{g}/{own}.fa", "{own}/{g}.fa", "{g}.{own}.fa", "{own}_{g}.fa"],
)
def test_a_gene_may_hold_a_lineage_in_its_name(tmp_path, layout):
    files = {
        layout.format(g=gene, own=own): sequences
        for gene in ("g1", "sima")
        for own, sequences in zip(LINEAGES, ANONYMOUS, strict=True)
    }
    study = read(tmp_path, files, lineages="mel,sim")
    assert statuses(study) == {"g1": "ok", "sima": "ok"}
    assert shown(study) == [f"{own};{own}" for own in COUNTS]


def test_an_outgroup_may_have_files_of_its_own(tmp_path):
    files = {f"g{i}.in.fa": GENE for i in (1, 2)}
    files |= {f"g{i}.out.fa": {"dyak": "ATGGAACTT"} for i in (1, 2)}
    study = read(tmp_path, files, lineages=LINEAGES | {"yak": "dyak"})
    assert statuses(study) == {"g1": "ok", "g2": "ok"}
    assert shown(study)[2] == "ATG:1;GAA:1;CTT:1;ATG:1;GAA:1;CTT:1"


def test_files_of_ignored_sequences_are_no_loci(tmp_path):
    files = {"g1.m.fa": MEL, "g1.s.fa": SIM, "g1.y.fa": {"dyak": "ATG"}, "g1.e.fa": {"dere": "AT"}}
    study = read(tmp_path, files, ignore_sequences=["dyak", "dere"])
    assert (statuses(study), shown(study)) == ({"g1": "ok"}, COUNTS)


def test_a_zip_is_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "loci.zip", "w") as archive:
        archive.writestr("a/g1.fa", fasta(GENE))
    inputs = Inputs(alignments=tmp_path / "loci.zip")
    assert shown(read_study(inputs, Settings(lineages=LINEAGES), 1)) == COUNTS


def test_gaps_doubts_and_stops_lower_the_sample_size(tmp_path):
    gene = GENE | {"dmel_3": "A-GTAACNG", "dmel_4": "ATRTGACTG", "dsim_2": "ATGTAG---"}
    study = read(tmp_path, {"g.fa": gene})
    assert shown(study) == ["ATG:2;AAA:1,AAG:1;CTG:3", "ATG:2;GAA:1;CTG:1"]
    assert study.given["stops_masked"].tolist() == [1, 0]  # the others end their sequences


def test_a_bad_locus_gets_its_reason_and_the_rest_go_on(tmp_path):
    shifted = dict.fromkeys(GENE, "ATG" + "TAAGCC" * 3)
    files = {
        "good.fa": GENE,
        "ragged.fa": GENE | {"dsim_1": "ATGGAA"},
        "frame.fa": {name: bases + "A" for name, bases in GENE.items()},
        "stops.fa": shifted,
        "alone.fa": MEL,
        "empty.fa": "",
        "protein.fa": dict.fromkeys(GENE, "MKLPEQ"),
        "twice.fa": GENE,
        "twice.fasta": GENE,
        "brief.fa": dict.fromkeys(GENE, "TAA"),
    }
    study = read(tmp_path, files)
    assert statuses(study) == {
        "good": "ok",
        "ragged": "unequal_lengths",
        "frame": "out_of_frame",
        "stops": "out_of_frame",
        "alone": "one_lineage",
        "empty": "empty_file",
        "protein": "not_nucleotides",
        "twice": "duplicate_files",
        "brief": "one_lineage",
    }
    assert shown(study) == COUNTS
    assert (study.given["reason"] != "").sum() == 2 * 8


def test_files_of_one_lineage_are_paired_by_locus(tmp_path):
    files = {"g1.m.fa": MEL, "g1.s.fa": SIM, "g2.m.fa": MEL, "g3.m.fa": MEL, "g3.s.fa": ""}
    files |= {"g4.m.fa": MEL, "g4.s.fa": {"dsim_1": "ATGGAA"}}
    expected = {"g1": "ok", "g2": "one_lineage", "g3": "empty_file", "g4": "unequal_lengths"}
    assert statuses(read(tmp_path, files)) == expected


@pytest.mark.parametrize(
    ("gene", "options", "words"),
    [
        (GENE | {"dyak_1": "ATGGAACTG"}, {}, "belong to no lineage.*g.fa: dyak_1"),
        (GENE | {"dmel_x_dsim": "ATGGAACTG"}, {}, r"dmel_x_dsim \(mel and sim\)"),
        (GENE, {"lineages": LINEAGES | {"yak": "dyak"}}, "has a sequence of yak"),
        (GENE, {"ignore_sequences": "_2"}, "no polymorphism"),
        (GENE, {"loci": "G"}, "Did you mean 'g'"),
        (MEL, {}, "No locus can be used: one_lineage 1.*\n.*holds only mel"),
        (GENE, {"ignore_sequences": "d"}, "leaves out every sequence"),
        ({name: bases + "GCR" * 9 for name, bases in GENE.items()}, {}, "ambiguity: heterozygous"),
    ],
)
def test_errors_name_their_cause(tmp_path, gene, options, words):
    with pytest.raises(UserError, match=words):
        read(tmp_path, {"g.fa": gene}, **options)


def test_heterozygotes_give_one_of_their_bases(tmp_path):
    gene = {f"d{name}_{i}": "GCR" for name in LINEAGES for i in range(200)}
    counts = read(tmp_path, {"g.fa": gene}, ambiguity="heterozygous").counts[:, 0]
    assert (
        counts[:, [TRIPLETS.index("GCA"), TRIPLETS.index("GCG")]].sum(axis=1).tolist() == [200] * 2
    )
    assert counts.max() < 125


def test_loci_can_be_chosen_and_have_a_limit(tmp_path, monkeypatch):
    files = {f"g{i}.fa": GENE for i in range(6)}
    assert read(tmp_path, files, loci="g4,g1").loci == ["g1", "g4"]
    assert (
        sorted(statuses(read(tmp_path, files, random_loci=2)).values())
        == ["not_chosen"] * 4 + ["ok"] * 2
    )
    monkeypatch.setattr(studies, "MAX_BRANCH_CODONS", 30)
    with pytest.raises(UserError, match="random_loci"):
        read(tmp_path, files)


def test_a_tree_is_pruned_and_unrooted(tmp_path):
    gene = {f"{name}_{i}": "ATG" for name in ("aa", "bb", "cc", "dd") for i in (1, 2)}
    tree = "(((aa,cc),ee),(bb,dd));"
    lineages = read(tmp_path, {"g.fa": gene}, tree, lineages="dd,cc,bb,aa").lineages
    assert lineages.tips == ("dd", "cc", "bb", "aa")
    parents = lineages.parents
    assert len(parents) == 5
    assert parents[0] == parents[2] != parents[1] == parents[3]
    assert read(tmp_path, {}, "((aa,cc),bb,dd);", lineages={}).lineages.tips == (
        "aa",
        "cc",
        "bb",
        "dd",
    )
    with pytest.raises(UserError, match="'dd', which is not a tip"):
        read(tmp_path, {}, "((aa,cc),bb,ee);", lineages="aa,bb,cc,dd")


def from_vcf(folder, *records, minus=False, options=None, **files):
    """The five codons GCT of the tiny gene, in the population and the outgroup."""
    if minus:
        files |= {
            "sequence": tiny.reverse_complement(tiny.SEQUENCE),
            "annotation": tiny.cds(strand="-"),
        }
    counted = tiny.count(folder, *records, settings=options, **files)
    counted.write_codons(folder / "codons.parquet")
    study = read_study(Inputs(populations={"own": folder / "codons.parquet"}), Settings(), 1)
    assert study.lineages.tips == ("own", "outgroup")
    return [text.split(";")[1:] for text in shown(study)]


@pytest.mark.parametrize(
    ("records", "first"),
    [
        (["11 T C 0/1 0/0"], "GCC:1,GCT:3"),
        (["11 T C 1/1 1/1"], "GCC:4"),
        (["11 T C 0/1 ./."], "GCC:1,GCT:1"),
        (["11 T C,A 0/1 2/2"], "GCA:2,GCC:1,GCT:1"),
        (["11 T C 0/1 0/1", "11 T A 0/1 0/0"], "GCA:1,GCC:2,GCT:1"),
        (["9 G A 0|1 0|0", "11 T C 1|0 0|0"], "ACT:1,GCC:1,GCT:2"),
        (["9 G A 0/1 0/0", "11 T C 1/0 0/0"], "ACC:1,GCT:3"),
        (["9 G A 0/1 1/1 0/0", "11 T C 0/1 0/0 1/1"], "ACT:3,GCC:3"),
        (["9 GCT ACC 0/1 0/0"], "ACC:1,GCT:3"),
        (["9 G A 0/1:9 0/1:0", "11 T C 0/0:9 1/1:9"], "ACT:1,GCT:1"),
        (["9 G A 1 0 0", "11 T C 0 1 0"], "ACT:1,GCC:1,GCT:1"),
        (["9 G A 0/1 0/0 FILTER=low"], "-"),
        (["9 GC G 0/1 0/0"], "-"),
    ],
)
def test_genotypes_become_codons(tmp_path, records, first):
    own, outgroup = from_vcf(tmp_path, *records, ancestral={12: "A", 15: "N"})
    assert own[0] == first
    assert own[1:] == [own[1]] * 4
    assert own[1].startswith("GCT:")
    assert outgroup == ["GCT:1", "ACT:1", "-", "GCT:1", "GCT:1"]


@settings(max_examples=12, suppress_health_check=list(HealthCheck))
@given(st.integers(0, 10**6), st.booleans())
def test_phased_genotypes_give_the_codons_of_their_chromosomes(tmp_path, seed, minus):
    rng = np.random.default_rng(seed)
    sequence = tiny.reverse_complement(tiny.SEQUENCE) if minus else tiny.SEQUENCE
    chromosomes, records = np.array([list(sequence)] * 6), []
    for position in np.flatnonzero(rng.random(15) < 0.5) + 9:
        alleles = [
            sequence[position - 1],
            *sorted(set("CG" if minus else "GC") - {sequence[position - 1]}),
        ]
        calls = rng.integers(len(alleles), size=6)
        chromosomes[:, position - 1] = np.array(alleles)[calls]
        genotypes = " ".join(f"{a}|{b}" for a, b in calls.reshape(3, 2))
        records.append(f"{position} {alleles[0]} {','.join(alleles[1:])} {genotypes}")
    genes = ["".join(bases) for bases in chromosomes]
    genes = [tiny.reverse_complement(gene) if minus else gene for gene in genes]
    columns = [[gene[place : place + 3] for gene in genes] for place in range(8, 23, 3)]
    expected = [",".join(f"{c}:{own.count(c)}" for c in sorted(set(own))) for own in columns]
    first = f"2 {sequence[1]} C 0|1 0|0 0|0"
    assert from_vcf(tmp_path, first, *records, minus=minus)[0] == expected


def test_outgroup_samples_keep_their_polymorphism_and_masks_apply(tmp_path):
    own, outgroup = from_vcf(
        tmp_path,
        "11 T C 0/0 0/0 0/1",
        options={"outgroup_samples": ["s3"]},
        ancestor=None,
        exclude="c1\t12\t13\n",
    )
    assert own[:3] == ["GCT:4", "-", "GCT:4"]
    assert outgroup[:3] == ["GCC:1,GCT:1", "-", "GCT:2"]


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ("1/1 " * 20 + "0/0 " * 30, ["GCC:20,GCT:30", "GCT:50"]),
        ("1/1 " * 20 + "0/1 " * 2 + "0/0 " * 28, ["GCC:21,GCT:29", "GCT:50"]),
        ("1/1 " * 8 + "0/1 " * 24 + "0/0 " * 18, ["GCC:40,GCT:60", "GCT:100"]),
        ("1 " * 20 + "0 " * 30, ["GCC:20,GCT:30", "GCT:50"]),
    ],
    ids=["inbred", "nearly inbred", "outbred", "haploid"],
)
def test_inbred_samples_count_once(tmp_path, calls, expected):
    assert from_vcf(tmp_path, f"11 T C {calls.strip()}")[0][:2] == expected


def from_counts(folder, genes, code=1, **options):
    """Each gene's copies of GCT at 1,000 codons in the outgroup, beside a population with a SNP."""
    rows = []
    for gene, copies in genes.items():
        places = list(range(1000 if copies else 0))
        row = {"gene": gene, "status": "ok", "genetic_code": code, "codons": 1000, "reference": 0}
        own = {"group": "population", "place": [0, 0], "codon": [37, 39], "copies": [2, 2]}
        other = {"place": places, "codon": [39] * len(places), "copies": [copies] * len(places)}
        rows += [row | own, row | other | {"group": "outgroup"}]
    write_codon_counts(folder / "codons.parquet", [rows])
    return read_study(
        Inputs(populations={"own": folder / "codons.parquet"}), Settings(**options), 1
    )


def test_an_assembly_called_as_a_diploid_is_one_sequence(tmp_path):
    assert from_counts(tmp_path, {"g": 2}).given["sequences"].tolist() == [4, 1]


def test_random_loci_are_drawn_from_those_with_calls(tmp_path):
    genes = {f"g{i:02}": int(i < 2) for i in range(20)}
    assert from_counts(tmp_path, genes, random_loci=2).loci == ["g00", "g01"]


def test_only_another_translation_is_another_code(tmp_path):
    assert from_counts(tmp_path, {"g": 1}, code=11).loci == ["g"]
    with pytest.raises(UserError, match="b: It has the genetic code 2, but `genetic_code` is 1"):
        from_counts(tmp_path, {"a": 1, "b": 1}, code=2, loci="b")


def test_a_whole_study_goes_from_its_vcf_to_estimates(counted):
    found = adaptrace.gammamap(
        populations={"own": counted},
        random_loci=4,
        max_stops=None,
        warmup=20,
        max_sweeps=10,
        chains=2,
    )
    genes = found.genes.query("lineage == 'own'").set_index("locus")
    assert set(genes.index) == set(counted.genes["gene"])
    used = genes.query("status == 'ok'")
    assert len(used) == 4
    assert (used["sequences"] == 36).all()
    known = counted.genes.set_index("gene").loc[used.index]
    assert (3 * used["codons"] == known["gene_length"]).all()
    assert (used["ps"] >= known["ps"]).all()
    assert not found.converged
