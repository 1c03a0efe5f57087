"""Ploidy from the samples' sexes."""

import re

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adaptrace.errors import UserError
from adaptrace.formats.sexes import read_sexes
from adaptrace.population.calls import _text
from adaptrace.population.kernels import to_haploid
from tests.unit.lift_data import written
from tests.unit.tiny import SEQUENCE, cds, count, vcf_text

SEXES = "sample\tsex\ns1\tmale\ns2\tfemale\ns3\tfemale\n"
_CALL = st.builds(
    lambda alleles, mark, depth: mark.join(alleles) + depth,
    st.lists(st.sampled_from([".", "0", "1", "10", "11"]), min_size=1, max_size=3),
    st.sampled_from("/|"),
    st.sampled_from(["", ":.", ":17"]),
)


@given(st.lists(st.tuples(_CALL, _CALL, _CALL), min_size=1), st.tuples(*[st.booleans()] * 3))
def test_haploid_calls_agree_with_a_plain_twin(records, is_haploid):
    expected, mixed = "", [0, 0, 0]
    for record in records:
        for sample, call in enumerate(record):
            genotype, colon, depth = call.partition(":")
            alleles = set(re.split("[/|]", genotype)) - {"."}
            mixed[sample] += len(alleles) > 1
            if is_haploid[sample]:
                genotype = alleles.pop() if len(alleles) == 1 else "."
            expected += f"{genotype}{colon}{depth},"
        expected += "\n"
    heterozygous = np.zeros(3, np.int64)
    calls = pa.array([",".join(record) + "," for record in records])
    text = to_haploid(_text(calls), np.array(is_haploid), heterozygous)
    found = pa.StringArray.from_buffers(len(records), *map(pa.py_buffer, text))
    assert found.to_pylist() == expected.splitlines()
    assert heterozygous.tolist() == mixed


def on_two_contigs(folder, name, calls, sexes=SEXES, **settings):
    """The same gene and the same SNP on an autosome and on `name`."""
    genome = f">c1\n{SEQUENCE}\n>{name}\n{SEQUENCE}\n"
    contig = name.split()[0]
    return count(
        folder,
        reference=genome,
        ancestor=genome,
        annotation=cds() + cds(contig=contig, attributes="ID=d;Parent=linked"),
        vcf=vcf_text([f"11 T C {calls}", f"11 T C {calls} CHROM={contig}"]),
        sexes=sexes,
        settings={"min_derived_frequency": 0} | settings,
    )


def alleles(result):
    snps = result.sites[result.sites["polymorphic"]]
    return snps[["contig", "n_derived", "n_called"]].to_numpy().tolist()


@pytest.mark.parametrize(
    ("name", "calls", "settings", "expected"),
    [
        ("chrZ", "0/1 1/1 0/0", {}, [["c1", 3, 6]]),
        ("chrZ", "0/1 1/1 0/0", {"sex_chromosome": "z"}, [["chrZ", 2, 4]]),
        ("chrZ", "0/1 1 0", {"sex_chromosome": "Z"}, [["chrZ", 2, 4]]),
        ("chrZ", "0/1 0/1 1/1", {"sex_chromosome": "Z"}, [["chrZ", 2, 3]]),
        ("chrX", "1/1 0/1 0/0", {"sex_chromosome": "X"}, [["chrX", 2, 5]]),
        ("chrW", "1/1 1/1 0/0", {"sex_chromosome": "W"}, [["chrW", 1, 2]]),
        ("NC_1.1 chromosome Z", "0/1 1/1 0/0", {"sex_chromosome": "Z"}, [["NC_1.1", 2, 4]]),
        ("s7", "0/1 1/1 0/0", {"sex_linked": {"s7": "Z"}}, [["c1", 3, 6]]),
        ("s7", "0/1 1/1 0/0", {"sex_linked": {"s7": "Z"}, "contigs": "s7"}, [["s7", 2, 4]]),
        ("chrZ", "0/1 1/1 0/0", {"contigs": "c1,chrZ"}, [["c1", 3, 6], ["chrZ", 2, 4]]),
    ],
)
def test_alleles_are_counted_with_the_right_ploidy(tmp_path, name, calls, settings, expected):
    assert alleles(on_two_contigs(tmp_path, name, calls, **settings)) == expected


def test_samples_of_unknown_sex_are_counted_and_left_out(tmp_path):
    sexes = "s1 M\ns2 NA\ns3 F\n"
    result = on_two_contigs(tmp_path, "chrZ", "0/1 1/1 0/0", sexes, sex_chromosome="Z")
    assert alleles(result) == [["chrZ", 1, 3]]
    assert re.search("no sex for 1 of 3 samples.*: s2", result.summary)
    result = on_two_contigs(tmp_path, "chrZ", "0/1 1/1 0/0", None, sex_chromosome="Z")
    assert "give `sexes`" in result.summary


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("chrZ", {"sexes": SEXES.replace("\ns", "\nS")}, "no sex for 3 of 3(.|\n)*It has S1"),
        ("chrZ", {"sexes": SEXES.replace("\tmale", "\t1")}, "line 2.*'1' is no sex"),
        ("chrZ", {"sexes": SEXES + "s1\tF\n"}, "line 5.*another sex"),
        ("chrZ", {"sexes": "a,b,c\ns1,M,x\n"}, "no column 'sex'"),
        ("chrX", {}, "is known as Z; it has chrX"),
        ("s7", {"sex_linked": {"s77": "Z"}}, "s77.\nDid you mean 's7'"),
        ("chrZ", {"contigs": "chrZ"}, "Keep one"),
    ],
)
def test_faults_are_named(tmp_path, name, options, message):
    with pytest.raises(UserError, match=message):
        on_two_contigs(tmp_path, name, "0/1 1/1 0/0", sex_chromosome="Z", **options)


@pytest.mark.parametrize(
    "text",
    [
        "a\tM\nb\tF\n",
        "Birds of 2024\r\n\r\nSite;Sex;Sample\r\nx;MALE;a\r\ny;Female;b\r\nz;?;c\r\n",
        "\ufeffbird,gender\na,ZZ\nb,ZW\n,\n",
    ],
)
def test_sexes_as_people_save_them(tmp_path, text):
    assert read_sexes(written(tmp_path, "sexes", text)) == {"a": "male", "b": "female"}
