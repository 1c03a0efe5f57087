"""Which branches of a tree are tested, and what becomes of them when a gene lacks some taxa."""

from dataclasses import dataclass
from functools import cached_property

from adaptrace.codon.settings import Choice, Settings, named_foregrounds
from adaptrace.errors import UserError, examples
from adaptrace.genetics.taxa import TipMatcher, branch_names, nodes_named, one_node_named
from adaptrace.genetics.trees import Branches, Tree

Lineages = dict[str, Branches]  # the separate parts of one foreground, by name


class SkipError(UserError):
    """Why a gene, or one of its foregrounds, cannot be tested."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, " ".join(message.split("\n"))

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Design:
    """An unrooted tree and its foregrounds."""

    tree: Tree
    foregrounds: dict[str, Lineages]
    at_root: list[str]  # the foregrounds that were given as only one of the root's two branches

    @cached_property
    def matcher(self) -> TipMatcher:
        return TipMatcher(self.tree.tips)


def branches_of(lineages: Lineages) -> Branches:
    return frozenset().union(*lineages.values())


def design_of(given: Tree, settings: Settings, is_gene_tree: bool = False) -> Design:
    """A gene tree may lack taxa that the settings name. The species tree may not."""
    if len(given.tips) < 3:
        raise SkipError("too_few_taxa", f"The tree has {len(given.tips)} tips, and 3 are needed.")
    tree, made_of = given.unrooted(given.tips)
    names = branch_names(tree)
    if not settings.needs_foreground:
        return Design(tree, {}, [])
    if settings.foreground == ["each"]:
        each = enumerate(names[:-1])
        return Design(tree, {name: {name: frozenset([branch])} for branch, name in each}, [])
    part_of = {part: branch for branch, parts in enumerate(made_of) for part in parts}
    foregrounds, at_root = {}, []
    for name, chosen in _chosen(given, settings, is_gene_tree).items():
        groups: dict[int, set[int]] = {}
        tops: dict[int, int] = {}
        for node in sorted(chosen & part_of.keys(), reverse=True):
            tops[node] = tops.get(given.parents[node], part_of[node])
            groups.setdefault(tops[node], set()).add(part_of[node])
        foregrounds[name] = {names[top]: frozenset(groups[top]) for top in sorted(groups)}
        if any(set(made_of[branch]) - chosen for branch in branches_of(foregrounds[name])):
            at_root.append(name)
    return Design(tree, foregrounds, at_root)


def _chosen(tree: Tree, settings: Settings, is_gene_tree: bool) -> dict[str, set[int]]:
    if settings.foreground:
        return {
            name: {node for choice in choices for node in _branches(tree, choice, is_gene_tree)}
            for name, choices in named_foregrounds(settings.foreground).items()
        }
    marked: dict[str, set[int]] = {}
    for branch, mark in enumerate(tree.marks):
        if mark:
            name = "marked" if mark == "1" else f"marked_{mark}" if mark.isdigit() else mark
            marked.setdefault(name, set()).add(branch)
    if not marked:
        raise SkipError(
            "no_foreground",
            "No branch is marked as the foreground.\nPut #1 after a tip or a bracket, or set "
            "`foreground` to some taxa or to `each`.",
        )
    return dict(sorted(marked.items()))


def _branches(tree: Tree, choice: Choice, is_gene_tree: bool) -> list[int]:
    if is_gene_tree:
        nodes = [node for name in choice.taxa for node in nodes_named(tree, name)]
    else:
        nodes = [one_node_named(tree, name, "foreground") for name in choice.taxa]
    if choice.kind == "tips" or not nodes:
        return nodes
    top = tree.ancestor(nodes)
    if tree.root != top and len(tree.clade(top)) < tree.root:
        return tree.clade(top) if choice.kind == "clade" else [top]
    # An unrooted tree may be written from inside the group. Its stem then has all other tips below.
    others = set(tree.tips.values()) - set(nodes)
    stem = tree.ancestor(others) if others else tree.root
    if set(nodes) & set(tree.clade(stem)):
        raise SkipError(
            "no_foreground",
            f"The ancestor of {examples(choice.taxa)} is the root of the tree, which has no stem."
            "\nRoot the tree on an outgroup, name every taxon of the group, or mark the branch.",
        )
    return [
        stem,
        *(set(range(tree.root)) - set(tree.clade(stem)) if choice.kind == "clade" else ()),
    ]


def restricted(
    lineages: Lineages, made_of: list[list[int]], settings: Settings
) -> tuple[Lineages, str]:
    """A foreground on a gene's pruned tree, and a note on what changed."""
    whole, kept, merged = branches_of(lineages), {}, []
    for name, branches in lineages.items():
        own = frozenset(branch for branch, parts in enumerate(made_of) if branches & set(parts))
        if own:
            kept[name] = own
        if any(set(made_of[branch]) - whole for branch in own):
            merged.append(name)
    if not kept:
        raise SkipError("foreground_missing", "The gene lacks the taxa that define the foreground.")
    if len(branches_of(kept)) == len(made_of):
        raise SkipError("no_background", "Every branch of the gene's tree is in the foreground.")
    joined = f"Missing taxa join {examples(merged)} to a background branch."
    if merged and settings.merged_foreground == "skip":
        raise SkipError("foreground_merged", f"{joined} `merged_foreground: test` tests the two.")
    notes = [joined] if merged else []
    if lost := [name for name in lineages if name not in kept]:
        notes.append(f"The foreground lacks {examples(lost)}.")
    return kept, " ".join(notes)
