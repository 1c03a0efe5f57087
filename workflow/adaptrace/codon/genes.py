"""List a scan's genes, each with its file's content and its tree, and share them among batches."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from adaptrace.batching import balanced, write_work
from adaptrace.codon.foregrounds import Design, SkipError, branches_of, design_of
from adaptrace.codon.settings import Inputs, Settings
from adaptrace.errors import UserError, examples, suggestion
from adaptrace.formats.files import atomic
from adaptrace.formats.gene_files import (
    TREE_FILE,
    GeneFile,
    gene_files,
    gene_name,
    is_archive,
    is_tree,
)
from adaptrace.formats.newick import one_tree, tree_text
from adaptrace.genetics.choices import named_choices
from adaptrace.genetics.taxa import nodes_named, one_node_named
from adaptrace.genetics.trees import Tree

_START_BYTES = 20_000  # a gene's cost follows its file's size, plus this much
_PIPELINE_WORDS = re.compile(
    r"^raxml_\w+\.|([._-](tree|besttree|raxml|rooted|aln|aligned|trimmed|codons?|cds|nt|aa|pep|faa|fa"
    r"|fasta))+$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Gene:
    number: int
    name: str
    source: str
    span: tuple[int, int]  # where its file's content lies in the spool, and its size
    design: Design | SkipError

    def content(self, spool: BinaryIO) -> bytes:
        spool.seek(self.span[0])
        return spool.read(self.span[1])


def list_genes(inputs: Inputs, settings: Settings, spool: BinaryIO) -> list[Gene]:
    """In the order of their names. Contents go to `spool`, so an archive is unpacked only once."""
    trees = tree_files(inputs.tree)
    files, spans, tree_sources = [], [], {tree.source for tree in trees}
    for file in gene_files(inputs.alignments):
        if not is_tree(file) and file.source not in tree_sources:
            spans.append((spool.tell(), spool.write(file.content)))
            files.append(file._replace(content=b""))
    if not files:
        raise UserError(
            f"There is no alignment in {examples(inputs.alignments, 3)}.\n"
            "Give FASTA or PHYLIP files, one for each gene."
        )
    names = _names(files)
    own_trees = _trees_of_genes(trees, names)
    designs: dict[str, Design | SkipError]
    if len(trees) == 1 and (len(names) == 1 or not own_trees):
        designs = dict.fromkeys(names, species_design(trees[0], settings))
    else:
        designs = {name: _gene_design(own, settings) for name, own in own_trees.items()}
        _check_taxa([own for own in designs.values() if isinstance(own, Design)], settings)
    missing = SkipError(
        "no_tree",
        "No tree's file is named like it. The trees are "
        f"{examples((tree.gene for tree in trees), 3)}.",
    )
    genes = [
        Gene(0, name, file.source, span, designs.get(name, missing))
        if not file.problem
        else Gene(0, name, file.source, span, SkipError("unreadable", file.problem))
        for name, file, span in zip(names, files, spans, strict=True)
    ]
    genes.sort(key=lambda gene: gene.name)
    return [replace(gene, number=number) for number, gene in enumerate(genes)]


def tree_files(paths: list[Path]) -> list[GeneFile]:
    if len(paths) == 1 and not is_archive(paths[0]):
        return [GeneFile(gene_name(paths[0].name), str(paths[0]), tree_text(paths[0]).encode())]
    if trees := [file for file in gene_files(paths) if is_tree(file)]:
        return trees
    raise UserError(f"There is no tree in {examples(paths, 3)}.\nGive trees in Newick.")


def _tree(file: GeneFile) -> Tree:
    if file.problem:
        raise UserError(f"{file.source}: {file.problem}")
    return one_tree(file.content.decode("utf-8-sig", "replace"), file.source)


def species_design(file: GeneFile, settings: Settings) -> Design:
    tree = _tree(file)
    try:
        design = design_of(tree, settings, file.source)
        if settings.reference_taxon:
            one_node_named(tree, settings.reference_taxon, "reference_taxon")
        for name, lineages in design.found.items():
            if len(branches_of(lineages)) in (0, design.tree.n_branches):
                raise UserError(
                    f"The foreground '{name}' has {'every' if lineages else 'no'} branch.\n"
                    "Choose some branches, and leave some as the background."
                )
    except UserError as error:
        raise UserError(f"{file.source}: {error}") from None
    return design


def _trees_of_genes(trees: list[GeneFile], names: list[str]) -> dict[str, list[GeneFile]]:
    """By equal names or, failing that, by names that are equal without a pipeline's words."""
    exact, loose = defaultdict(list), defaultdict(list)
    for name, tree in zip(_names(trees), trees, strict=True):
        for own in {name, tree.gene}:
            exact[own].append(tree)
        loose[_PIPELINE_WORDS.sub("", name)].append(tree)
    found = {name: exact.get(name) or loose.get(_PIPELINE_WORDS.sub("", name)) for name in names}
    return {name: own for name, own in found.items() if own}


def _gene_design(files: list[GeneFile], settings: Settings) -> Design | SkipError:
    first, *others = [file for file in files if TREE_FILE.search(file.source)] or files
    if others:
        return SkipError(
            "several_trees", f"{first.source} and {others[0].source} are both named like it."
        )
    try:
        return design_of(_tree(first), settings, first.source, is_gene_tree=True)
    except SkipError as error:
        return error
    except UserError as error:
        return SkipError("unreadable_tree", str(error))


def _check_taxa(designs: list[Design], settings: Settings) -> None:
    """A taxon that is in no gene tree is a slip of the pen."""
    is_named = settings.needs_foreground and settings.foreground not in (None, ["each"])
    groups = named_choices(settings.foreground or []).values() if is_named else ()
    taxa = [taxon for choices in groups for choice in choices for taxon in choice.taxa]
    for taxon in filter(None, [*taxa, settings.reference_taxon]):
        if designs and not any(nodes_named(design.tree, taxon) for design in designs):
            raise UserError(
                f"No gene tree has the taxon '{taxon}'.\n{suggestion(taxon, designs[0].tree.tips)}"
            )


def _names(files: list[GeneFile]) -> list[str]:
    """File names without an ending that all share. Twins take their folder's name or path."""
    names = [file.gene for file in files]
    for ending in re.findall(r"(?=((?:__|\.)[A-Za-z].*))", names[0]) if len(set(names)) > 1 else ():
        if all(name[1:].endswith(ending) for name in names):
            names = [name.removesuffix(ending) for name in names]
            break
    paths, uses = [re.split("[/!]", file.source) for file in files], Counter(names)
    folders = [
        path[-2] if uses[name] > 1 else name for name, path in zip(names, paths, strict=True)
    ]
    if len(set(folders)) == len(names):
        return folders
    for depth in range(1, 1 + max(map(len, paths))):
        names = [
            "/".join(path[-depth:]) if uses[name] > 1 else name
            for name, path in zip(names, paths, strict=True)
        ]
        if len(uses := Counter(names)) == len(names):
            return names
    twins = [name for name, count in uses.items() if count > 1]
    raise UserError(f"The inputs hold {examples(twins)} twice.\nGive each file once.")


def plan_batches(inputs: Inputs, settings: Settings, spool: Path, batches: Sequence[str]) -> None:
    with atomic(spool) as scratch, scratch.open("wb") as stream:
        genes = list_genes(inputs, settings, stream)
    shares = balanced(genes, lambda gene: gene.span[1] + _START_BYTES, len(batches))
    for path, members in zip(batches, shares, strict=True):
        write_work(members, path)
