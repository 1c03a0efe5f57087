"""Naming the foreground, and what missing taxa do to it."""

import pytest
from pydantic import ValidationError

from adaptrace import UserError
from adaptrace.codon.foregrounds import SkipError, branches_of, design_of, restricted
from adaptrace.codon.settings import Settings
from tests.unit.codon_data import tree_of

PLAIN = "(((a,b),(c,d)),((e,f),g),h);"


def sides(tree, branches):
    """Each branch as the tips below it."""
    return {
        "".join(sorted(tree.names[n] for n in tree.clade(b) if not tree.children[n]))
        for b in branches
    }


def chosen(newick, foreground=None):
    design = design_of(tree_of(newick), Settings(foreground=foreground))
    return {name: sides(design.tree, branches_of(own)) for name, own in design.foregrounds.items()}


@pytest.mark.parametrize(
    ("foreground", "expected"),
    [
        ("a", {"a": {"a"}}),
        ("A, c", {"A+c": {"a", "c"}}),
        (["a", "c"], {"a+c": {"a", "c"}}),
        ({"stem": ["a", "c"]}, {"stem(a,c)": {"abcd"}}),
        ({"Stems": ["a", "c"]}, {"stem(a,c)": {"abcd"}}),
        (["stem(a", "c)", "h"], {"stem(a,c)+h": {"abcd", "h"}}),
        (["{stem: [a, c]}"], {"stem(a,c)": {"abcd"}}),
        ("stem(a,d)", {"stem(a,d)": {"abcd"}}),
        ({"clade": ["e", "g"]}, {"clade(e,g)": {"e", "f", "g", "ef", "efg"}}),
        ([{"stem": "a,b"}, "h"], {"stem(a,b)+h": {"ab", "h"}}),
        ({"one": "a", "two": {"stem": ["e", "f"]}}, {"one": {"a"}, "two": {"ef"}}),
        # The group lies across the root as it is written.
        ({"stem": ["e", "f", "g", "h"]}, {"stem(e,f,g,h)": {"abcd"}}),
        ({"clade": list("efgh")}, {"clade(e,f,g,h)": {"abcd", "efg", "ef", *"efgh"}}),
    ],
)
def test_foregrounds_named_by_taxa(foreground, expected):
    assert chosen(PLAIN, foreground) == expected


def on_gene_tree(newick, foreground, **options):
    design = design_of(
        tree_of(newick), Settings(foreground=foreground, **options), is_gene_tree=True
    )
    return {
        name: own.status if isinstance(own, SkipError) else sides(design.tree, branches_of(own))
        for name, own in design.foregrounds.items()
    }


def test_on_a_gene_tree_a_stem_is_that_of_exactly_its_taxa():
    named = {"x": {"stem": "a,b"}, "y": {"stem": "a,b,z"}, "z": "a"}
    assert on_gene_tree("((a,b),c,d);", named) == {
        "x": {"ab"},
        "y": "foreground_merged",
        "z": {"a"},
    }
    assert on_gene_tree("((a,b),c,d);", named, merged_foreground="test")["y"] == {"ab"}
    assert on_gene_tree("(a,b,(c,d));", named)["x"] == {"cd"}
    assert on_gene_tree("(((a,c),b),d,e);", named)["x"] == "not_a_clade"
    copies = on_gene_tree("(((a_1,b_1),c_1),(a_2,b_2),c_2);", named)
    assert (copies["x"], copies["z"]) == ("not_a_clade", {"a_1", "a_2"})


def test_each_mark_is_a_foreground():
    assert chosen("(((a,b)$1,(c #2,d)),((e{Foreground},f),g #2),h);") == {
        "Foreground": {"e"},
        "marked": {"a", "b", "ab"},
        "marked_2": {"c", "g"},
    }


def test_each_names_every_branch_once_by_a_name_that_finds_it_again():
    each = chosen("((((a,b)95,(c,d)95),((e,f)apes,g)),h);", "Each")
    assert len({frozenset(own) for own in each.values()}) == len(each) == 13
    for name, own in each.items():
        assert chosen("((((a,b)95,(c,d)95),((e,f)apes,g)),h);", [name]) == {name: own}


def test_lineages_are_the_separate_parts():
    design = design_of(tree_of("(((a,b)$1,(c #1,d #1)),((e,f),g),h);"), Settings())
    parts = {name: sides(design.tree, own) for name, own in design.foregrounds["marked"].items()}
    assert parts == {"stem(a,b)": {"a", "b", "ab"}, "c": {"c"}, "d": {"d"}}


@pytest.mark.parametrize(
    ("newick", "at_root"), [("((a,b)#1,(c,d));", ["marked"]), ("((a,b)#1,(c,d)#1);", [])]
)
def test_the_roots_two_branches_become_one(newick, at_root):
    design = design_of(tree_of(newick), Settings())
    assert design.tree.n_branches == 5
    assert len(design.foregrounds["marked"]) == 1
    assert design.at_root == at_root


@pytest.mark.parametrize(
    ("newick", "foreground", "words"),
    [
        (PLAIN, None, "No branch is marked"),
        ("(Homo_sapiens,Pan_a,Pan_b);", "Homo_sapeins", "Did you mean 'Homo_sapiens'"),
        ("(Homo_sapiens,Pan_a,Pan_b);", "Pan", "several tips: Pan_a, Pan_b"),
        (PLAIN, {"stem": ["a", "e"]}, "is the root"),
        ("(a,b);", "a", "3 are needed"),
    ],
)
def test_a_foreground_that_cannot_be_found(newick, foreground, words):
    with pytest.raises(UserError, match=words):
        chosen(newick, foreground)


@pytest.mark.parametrize(
    "foreground",
    [
        [],
        "",
        {},
        {"x": {"branch": "a"}},
        "{stem: [a",
        [True],
        {"stem": []},
        [{"x": "a"}, {"x": "b"}],
    ],
)
def test_a_foreground_that_makes_no_sense(foreground):
    with pytest.raises(ValidationError, match="Write `each`"):
        Settings(foreground=foreground)


def after_pruning(foreground, taxa, **options):
    settings = Settings(foreground=foreground, **options)
    design = design_of(tree_of(PLAIN), settings)
    tree, made_of = design.tree.unrooted(taxa)
    kept, note = restricted(*design.foregrounds.values(), made_of, settings)
    return sides(tree, branches_of(kept)), note


@pytest.mark.parametrize(
    ("foreground", "taxa", "status"),
    [
        ("a", "bcdefgh", "foreground_missing"),
        ({"stem": "a,b"}, "cdefgh", "foreground_missing"),
        ({"stem": "a,d"}, "abcd", "foreground_missing"),
        ("a", "acdefgh", "foreground_merged"),
        ({"stem": "a,b"}, "acdefgh", "foreground_merged"),
        ({"stem": "a,b"}, "abefgh", "foreground_merged"),
        ({"clade": "a,d"}, "abcd", "no_background"),
    ],
)
def test_a_foreground_that_pruning_spoils(foreground, taxa, status):
    with pytest.raises(SkipError) as caught:
        after_pruning(foreground, taxa)
    assert caught.value.status == status


def test_a_foreground_that_survives_pruning():
    assert after_pruning({"stem": "a,d"}, "acefgh") == ({"ac"}, "")
    assert after_pruning({"clade": "a,b"}, "acdefgh") == ({"a"}, "")
    assert after_pruning(["g", "h"], "abcdefh") == ({"h"}, "The foreground lacks g.")
    branches, note = after_pruning("a", "acdefgh", merged_foreground="test")
    assert branches == {"a"}
    assert "join a to a background branch" in note
