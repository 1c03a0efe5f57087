"""Which branches of a tree are tested, and what becomes of them when a gene lacks some taxa."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

from adaptrace.codon.settings import Settings
from adaptrace.errors import UserError, examples
from adaptrace.genetics.choices import Choice, named_choices
from adaptrace.genetics.taxa import TipMatcher, branch_names, mark_name, nodes_named, one_node_named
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
    """An unrooted tree, and its foregrounds or the reasons why they cannot be found on it."""

    tree: Tree
    foregrounds: dict[str, Lineages | SkipError]
    at_root: list[str]  # the foregrounds that were given as only one of the root's two branches
    source: str = ""
    descendants: dict[str, set[str]] = field(default_factory=dict)  # of each foreground

    @cached_property
    def matcher(self) -> TipMatcher:
        return TipMatcher(self.tree.tips, or_short=True)

    @property
    def found(self) -> dict[str, Lineages]:
        return {name: own for name, own in self.foregrounds.items() if isinstance(own, dict)}


def branches_of(lineages: Lineages) -> Branches:
    return frozenset().union(*lineages.values())


def design_of(
    given: Tree, settings: Settings, source: str = "", is_gene_tree: bool = False
) -> Design:
    """A gene tree may lack taxa that the settings name. The species tree may not."""
    if len(given.tips) < 3:
        raise SkipError("too_few_taxa", f"The tree has {len(given.tips)} tips, and 3 are needed.")
    tree, made_of = given.unrooted(given.tips)
    names, design = branch_names(tree), Design(tree, {}, [], source)
    if not settings.needs_foreground:
        return design
    if settings.foreground == ["each"]:
        design.foregrounds.update(
            {name: {name: frozenset([n])} for n, name in enumerate(names[:-1])}
        )
        return design
    part_of = {part: branch for branch, parts in enumerate(made_of) for part in parts}
    find = (
        partial(_on_gene_tree, given, settings)
        if is_gene_tree
        else partial(_on_species_tree, given)
    )
    named = named_choices(settings.foreground) if settings.foreground else {}
    marked = {} if named else _marked(given)
    for name in named or marked:
        try:
            found = [(choice, find(choice)) for choice in named.get(name, ())]
        except SkipError as error:
            if not is_gene_tree:
                raise
            design.foregrounds[name] = error
            continue
        chosen = marked.get(name) or {node for _, nodes in found for node in nodes}
        sides = [_descendants(given, nodes, choice) for choice, nodes in found if nodes]
        design.descendants[name] = set().union(*sides or [_tips_below(given, chosen)])
        groups: dict[int, set[int]] = {}
        tops: dict[int, int] = {}
        for node in sorted(chosen & part_of.keys(), reverse=True):
            tops[node] = tops.get(given.parents[node], part_of[node])
            groups.setdefault(tops[node], set()).add(part_of[node])
        design.foregrounds[name] = {names[top]: frozenset(groups[top]) for top in sorted(groups)}
        if any(set(made_of[branch]) - chosen for group in groups.values() for branch in group):
            design.at_root.append(name)
    return design


def _tips_below(tree: Tree, nodes: Iterable[int]) -> set[str]:
    return {tree.names[n] for node in nodes for n in tree.clade(node) if not tree.children[n]}


def _descendants(tree: Tree, nodes: list[int], choice: Choice) -> set[str]:
    """A group's stem is its first node. It lies above that if the tree is written from within."""
    if choice.kind == "tips":
        return _tips_below(tree, nodes)
    below = _tips_below(tree, nodes[:1])
    named = _tips_below(tree, [node for name in choice.taxa for node in nodes_named(tree, name)])
    return below if named <= below else named


def _marked(tree: Tree) -> dict[str, set[int]]:
    marked: dict[str, set[int]] = {}
    for branch, mark in enumerate(tree.marks):
        if mark:
            marked.setdefault(mark_name(mark), set()).add(branch)
    if not marked:
        raise SkipError(
            "no_foreground",
            "No branch is marked as the foreground.\nPut #1 after a tip or an inner bracket, or "
            "set `foreground` to some taxa or to `each`.",
        )
    return dict(sorted(marked.items()))


def _exact_group(tree: Tree, nodes: list[int], kind: str) -> list[int] | None:
    """The stem or the clade of just these tips, on whichever side of the written root they lie."""
    tips = set(tree.tips.values())
    for side in (set(nodes), tips - set(nodes)):
        stem = tree.ancestor(side) if side else tree.root
        clade = set(tree.clade(stem))
        if stem != tree.root and clade & tips == side:
            within = clade if side == set(nodes) else set(range(tree.root)) - clade
            return [stem, *(within if kind == "clade" else ())]
    return None


def _on_species_tree(tree: Tree, choice: Choice) -> list[int]:
    nodes = [one_node_named(tree, name, "foreground") for name in choice.taxa]
    if choice.kind == "tips":
        return nodes
    top = tree.ancestor(nodes)
    if tree.root != top and len(tree.clade(top)) < tree.root:
        return tree.clade(top) if choice.kind == "clade" else [top]
    if group := _exact_group(tree, nodes, choice.kind):
        return group
    raise SkipError(
        "no_foreground",
        f"The ancestor of {examples(choice.taxa)} is the root of the tree, which has no stem."
        "\nRoot the tree on an outgroup, name every taxon of the group, or mark the branch.",
    )


def _on_gene_tree(tree: Tree, settings: Settings, choice: Choice) -> list[int]:
    """Two taxa's ancestor is another branch in a tree with other taxa, copies or order. So here
    the named taxa must be the whole group."""
    found = {name: nodes_named(tree, name) for name in choice.taxa}
    nodes = [node for own in found.values() for node in own]
    if choice.kind == "tips" or not nodes:
        return nodes
    if not (group := _exact_group(tree, nodes, choice.kind)):
        raise SkipError(
            "not_a_clade",
            f"{examples(tree.names[node] for node in nodes)} are no clade of the gene's tree. With "
            "gene trees, name every taxon of the group.",
        )
    absent = [name for name, own in found.items() if not own]
    if absent and choice.kind == "stem" and settings.merged_foreground == "skip":
        raise SkipError(
            "foreground_merged",
            f"Without {examples(absent)}, the stem may include later branches. "
            "`merged_foreground: test` tests it as it is.",
        )
    return group


def for_gene(
    design: Design, made_of: list[list[int]], settings: Settings
) -> Iterator[tuple[str, tuple[Lineages, str] | SkipError]]:
    """Each foreground on a gene's pruned tree, with a note. `each` tests joined branches once."""
    is_each = settings.foreground == ["each"] and settings.needs_foreground
    names = list(design.foregrounds)
    joined = {
        branch: "+".join(names[part] for part in sorted(parts))
        for branch, parts in enumerate(made_of)
        if is_each and len(parts) > 1
    }
    part_of = {names[part]: name for branch, name in joined.items() for part in made_of[branch]}
    for name, lineages in design.foregrounds.items():
        try:
            if name in part_of:
                raise SkipError(
                    "foreground_merged",
                    "Missing taxa join it to another branch. The two are tested as "
                    f"{part_of[name]}.",
                )
            yield (
                name,
                lineages
                if isinstance(lineages, SkipError)
                else restricted(lineages, made_of, settings),
            )
        except SkipError as error:
            yield name, error
    for branch, name in joined.items():
        yield name, ({name: frozenset([branch])}, "")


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
