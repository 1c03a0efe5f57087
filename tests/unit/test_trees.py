import math
import random
import re
from contextlib import suppress
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adaptrace.errors import UserError
from adaptrace.formats.alignments import parse_alignment
from adaptrace.formats.gene_files import gene_files
from adaptrace.formats.newick import format_tree, parse_trees, read_tree
from adaptrace.genetics.taxa import AmbiguousNameError, TipMatcher
from adaptrace.genetics.trees import Tree

CLEAN = "((a:1,b:2) #1:0.5,c:3,d:4);"
SPELLINGS = [
    CLEAN,
    CLEAN[:-1],
    CLEAN[:-1] + "\nmade last year\n",
    "\ufeff 4 1\r\n\r\n((a : 1,\r\n b:2)\r\n#1 :0.5,c:3,d:4) ;\r\n",
    "Our tree (dated), Ann's copy\r((a:1,b:2):0.5#1,c:3,d:4);\rSee (Lee, 2001); and others.",
    "[&U] ((a[it's, (odd)]:1,b:2[&x=[1,2]]):.5 # 1,c:3e0,d:4)[http://x];",
    "(('a':1,\"b\":2) '#1':0.5,c #0:3,d{Background}:4);\n// end of file\n(x,y,z);",
    "((a#0:1,b:2{REFERENCE})$1:0.5,c:3,d:4);",
    "best = ((a:1,b:2):0.5'#1',c:3,d:4);",
    "#NEXUS\nBegin trees;\n Translate\n 1 a,\n 2 'b',\n 3 c,\n 4 d\n;\n"
    "tree one = [&U] ((1:1,2:2)#1:0.5,3:3,4:4);\nEnd;",
]


def parsed(text):
    (tree,) = parse_trees(text, "tree.nwk")
    return tree


@pytest.mark.parametrize("text", SPELLINGS)
def test_every_spelling_gives_the_same_tree(text):
    assert format_tree(parsed(text)) == CLEAN


def test_arrays():
    tree = parsed("((a:0.12345678901234567,b)95/100:1,Grevy's zebra,'x, (y):z''s');")
    assert tree.parents == (2, 2, 5, 5, 5, -1)
    assert tree.names == ("a", "b", "95/100", "Grevy's zebra", "x, (y):z's", "")
    assert tree.lengths[0] == 0.12345678901234567
    assert math.isnan(tree.lengths[1])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(((a,b)$2,c #3,d)$1,e,f);", "(((a #2,b #2) #2,c #3,d #1) #1,e,f);"),
        ("((a,b)$1 #0,c,d);", "((a #1,b #1),c,d);"),
        ("((a,b)$0,c,d)$1;", "((a,b),c #1,d #1);"),
        ("((a,b)90{Test},c:1{Foreground},d);", "((a,b)90{Test},c{Foreground}:1,d);"),
        ("('a b #1','c{Test}',d#1x);", "('a b' #1,c{Test},'d#1x');"),
    ],
)
def test_marks(text, expected):
    assert format_tree(parsed(text)) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no tree"),
        (">a\nATG", "no tree"),
        ("3 1\n((a,b),c;", "line 2, column 1: this '(' is never closed"),
        ("(a,b),c);", "column 6: this ',' is outside"),
        ("(a,b,c));", "column 8: this ')' is outside"),
        ("((a,b)(c,d));", "no comma"),
        ("(a,b)(c,d);", "no comma"),
        ("(a,b,\n a #1);", "line 2, column 2: the tip 'a' occurs twice"),
        ("(a,,b);", "no name"),
        ("(a,b:x,c);", "not a number"),
        ("(a:0,1,b:0,2,c:0,3);", "decimal comma"),
        ("(a\nb,c,d);", "missing comma"),
        ("(a #0.25,b,c);", "write marks"),
        ("('a,b,c);", "quote"),
        ("(a[,b,c);", "bracket"),
        ("(a #1:1 #2,b,c);", "two different marks"),
        pytest.param(f"({','.join(map(str, range(10_001)))});", "over 10,000 tips", id="huge"),
    ],
)
def test_refusals(text, words):
    with pytest.raises(UserError, match=rf"(?s)^tree\.nwk.*{re.escape(words)}"):
        parsed(text)


def test_several_trees_must_agree(tmp_path):
    path = tmp_path / "trees"
    path.write_text(CLEAN + "(d,c,(b,a)80 #1)\n" + CLEAN)
    assert len(parse_trees(path.read_text(), "trees")) == 3
    assert format_tree(read_tree(path)) == CLEAN
    for other in ["((a,b),c,d);", "((a,c) #1,b,d);"]:
        path.write_text(f"{CLEAN}\n{other}")
        with pytest.raises(UserError, match="Keep only one"):
            read_tree(path)


def test_a_deep_ladder(tmp_path):
    text = "(" * 4999 + "t0" + "".join(f",t{tip})" for tip in range(1, 5000)) + ";"
    (tmp_path / "ladder").write_text(text)
    tree = read_tree(tmp_path / "ladder")
    assert format_tree(tree) == text
    assert tree.unrooted(tree.tips)[0].n_branches == 2 * 5000 - 3


def test_mutated_trees_raise_only_user_errors():
    rng = random.Random(1)
    for _ in range(3000):
        text = list(rng.choice(SPELLINGS))
        for _ in range(rng.randint(1, 4)):
            place = rng.randrange(len(text) + 1)
            added = rng.choices("(),;:'\"[]{}#$ \n/a1.e-\0²", k=rng.randint(0, 2))
            text[place : place + rng.choice([0, 1, 5])] = added
        with suppress(UserError):
            for tree in parse_trees("".join(text), "tree.nwk"):
                again = parsed(format_tree(tree))
                assert (again.parents, again.marks) == (tree.parents, tree.marks)


@st.composite
def trees(draw):
    """With polytomies, nodes of one child and awkward names."""
    name = st.text("ab1 _'\"(),:;[]{}#$/é", min_size=1, max_size=5).map(str.strip).filter(bool)
    names = draw(st.lists(name, min_size=3, max_size=10, unique=True))
    parents, loose = [-1] * len(names), list(range(len(names)))
    while len(loose) > 1:
        loose, size = draw(st.permutations(loose)), draw(st.sampled_from([2, 2, 3, 1]))
        for child in loose[:size]:
            parents[child] = len(parents)
        loose = [*loose[size:], len(parents)]
        parents.append(-1)
        names.append("")
    lengths = [draw(st.integers(0, 99)) / 4 for _ in parents]
    marks = [draw(st.sampled_from(["", "1", "Test set"])) for _ in parents[1:]]
    return Tree(tuple(parents), tuple(names), tuple(lengths), (*marks, ""))


def tips_below(tree, node):
    return frozenset(tree.names[tip] for tip in tree.clade(node) if not tree.children[tip])


def split(tree, node, taxa):
    return frozenset([tips_below(tree, node) & taxa, taxa - tips_below(tree, node)])


def distance(tree, pair):
    between = (node for node in range(tree.root) if len(tips_below(tree, node) & set(pair)) == 1)
    return sum(tree.lengths[node] for node in between)


@given(trees())
def test_formatting_round_trips(tree):
    def branches(tree):
        below = (sorted(tips_below(tree, node)) for node in range(tree.root + 1))
        return sorted(zip(below, tree.lengths, tree.marks, strict=True))

    assert branches(parsed(format_tree(tree))) == branches(tree)


@given(trees(), st.data())
def test_pruning_keeps_splits_and_distances(tree, data):
    taxa = data.draw(st.frozensets(st.sampled_from(list(tree.tips)), min_size=3))
    pruned, made_of = tree.unrooted(taxa)
    assert set(pruned.tips) == taxa
    assert all(node < parent for node, parent in enumerate(pruned.parents[:-1]))
    assert all(len(children) != 1 for children in pruned.children)
    assert len(pruned.children[pruned.root]) >= 3
    sources = {}
    for node in range(tree.root):
        if all(sides := split(tree, node, taxa)):
            sources.setdefault(sides, []).append(node)
    assert len(made_of) == len(sources)
    assert {split(pruned, node, taxa): sorted(path) for node, path in enumerate(made_of)} == sources
    for pair in combinations(taxa, 2):
        assert distance(pruned, pair) == distance(tree, pair)


def test_ancestor_and_clade():
    tree = parsed("(((a,b)ab,c)abc,(d,e)de)root;")
    for tips, name in {"a": "a", "ab": "ab", "bc": "abc", "abe": "root"}.items():
        assert tree.names[tree.ancestor([tree.tips[tip] for tip in tips])] == name
    clade = tree.clade(tree.names.index("abc"))
    assert sorted(tree.names[node] for node in clade) == ["a", "ab", "abc", "b", "c"]


MATCHER = TipMatcher(["sp1", "sp10", "Rat", "Pan", "Pan_paniscus", "Mus musculus", "ab", "AB"])


@pytest.mark.parametrize(
    ("name", "tip"),
    [
        ("Pan", "Pan"),
        ("AB gene", "AB"),
        ("MUS_MUSCULUS", "Mus musculus"),
        ("sp10_x", "sp10"),
        ("sp100", None),
        ("Ratufa", None),
        ("", None),
        ("Pan_paniscus|g1", "Pan_paniscus"),
        ("Pan paniscus g1", "Pan_paniscus"),
        ("g1|rat like Pan", "Rat"),
        ("Mus musculus like Rat", "Mus musculus"),
        ("XM_1.2 kinase [Pan paniscus]", "Pan_paniscus"),
    ],
)
def test_tip_of(name, tip):
    assert MATCHER.tip_of(name) == tip


@pytest.mark.parametrize(
    ("name", "tips"), [("Rat_sp1", "Rat, sp1"), ("g1 Pan or Rat", "Pan, Rat"), ("Ab", "AB, ab")]
)
def test_ambiguous_names(name, tips):
    with pytest.raises(AmbiguousNameError, match=tips):
        MATCHER.tip_of(name)


def test_published_trees(shared):
    folder = shared / "data/codon"
    for path in [*folder.glob("*/*.tre*"), *folder.glob("*/*.nwk")]:
        foreground = read_tree(path.with_name("foreground.nwk"))
        assert "1" in foreground.marks
        assert set(foreground.tips) <= set(read_tree(path).tips)


@pytest.mark.parametrize("scan", ["scan_primates", "scan_yeast"])
def test_published_names_find_their_tips(shared, scan):
    folder = shared / "data/codon" / scan
    matcher = TipMatcher(read_tree(folder / "foreground.nwk").tips)
    for file in gene_files((folder / "genes").iterdir()):
        for name in parse_alignment(file.content).names:
            assert name.startswith(f"{matcher.tip_of(name)}_")
