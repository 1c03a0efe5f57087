"""List a scan's genes, each with its file's content and its tree, and share them among batches."""

import heapq
import pickle
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from adaptrace.codon.foregrounds import Design, SkipError, branches_of, design_of
from adaptrace.codon.settings import Inputs, Settings
from adaptrace.errors import UserError, examples
from adaptrace.formats.files import atomic
from adaptrace.formats.gene_files import GeneFile, gene_files, is_archive
from adaptrace.formats.newick import one_tree, read_tree
from adaptrace.genetics.taxa import AmbiguousNameError, TipMatcher, one_node_named

_TREE_FILE = re.compile(r"\.(nwk|newick|nh|nhx|tre|tree|trees|treefile)(\.gz)?$", re.IGNORECASE)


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
    has_gene_trees = len(inputs.tree) > 1 or is_archive(inputs.tree[0])
    species = None if has_gene_trees else _species_design(inputs.tree[0], settings)
    files, spans = [], []
    for file in gene_files(
        path for path in inputs.alignments if has_gene_trees or path not in inputs.tree
    ):
        if not _TREE_FILE.search(file.source):
            spans.append((spool.tell(), spool.write(file.content)))
            files.append(file._replace(content=b""))
    if not files:
        raise UserError(
            f"There is no alignment in {examples(inputs.alignments, 3)}.\n"
            "Give FASTA or PHYLIP files, one for each gene."
        )
    names = _gene_names(files)
    designs = dict.fromkeys(names, species) if species else _gene_designs(inputs, settings, names)
    missing = SkipError("no_tree", "No gene tree's file is named like this gene.")
    genes = [
        Gene(0, name, file.source, span, designs.get(name, missing))
        if not file.problem
        else Gene(0, name, file.source, span, SkipError("unreadable", file.problem))
        for name, file, span in zip(names, files, spans, strict=True)
    ]
    genes.sort(key=lambda gene: gene.name)
    return [replace(gene, number=number) for number, gene in enumerate(genes)]


def _species_design(path: Path, settings: Settings) -> Design:
    tree = read_tree(path)
    try:
        design = design_of(tree, settings)
        if settings.reference_taxon:
            one_node_named(tree, settings.reference_taxon, "reference_taxon")
        for name, lineages in design.foregrounds.items():
            if len(branches_of(lineages)) in (0, design.tree.n_branches):
                raise UserError(
                    f"The foreground '{name}' has {'every' if lineages else 'no'} branch.\n"
                    "Choose some branches, and leave some as the background."
                )
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return design


def _gene_designs(
    inputs: Inputs, settings: Settings, names: list[str]
) -> dict[str, Design | SkipError]:
    matcher, alignments = TipMatcher(names), set(inputs.alignments)
    designs: dict[str, Design | SkipError] = {}
    for file in gene_files(inputs.tree):
        shares_folder = Path(file.source.partition("!")[0]) in alignments
        if shares_folder and not _TREE_FILE.search(file.source):
            continue
        try:
            name = matcher.tip_of(file.gene)
        except AmbiguousNameError:
            continue
        if name in designs:
            designs[name] = SkipError("several_trees", "Several tree files are named like it.")
        elif name:
            designs[name] = _gene_design(file, settings)
    return designs


def _gene_design(file: GeneFile, settings: Settings) -> Design | SkipError:
    if file.problem:
        return SkipError("unreadable_tree", f"{file.source}: {file.problem}")
    try:
        tree = one_tree(file.content.decode("utf-8-sig", "replace"), file.source)
        return design_of(tree, settings, is_gene_tree=True)
    except SkipError as error:
        return error
    except UserError as error:
        return SkipError("unreadable_tree", str(error))


def _gene_names(files: list[GeneFile]) -> list[str]:
    """File names without an ending that all share. Twins keep some of their path."""
    names = [file.gene for file in files]
    for ending in re.findall(r"(?=((?:__|\.)[A-Za-z].*))", names[0]) if len(set(names)) > 1 else ():
        if all(name[1:].endswith(ending) for name in names):
            names = [name.removesuffix(ending) for name in names]
            break
    for depth in range(1, 1 + max(file.source.count("/") for file in files) + 2):
        uses = Counter(names)
        if len(uses) == len(names):
            return names
        names = [
            "/".join(re.split("[/!]", file.source)[-depth:]) if uses[name] > 1 else name
            for name, file in zip(names, files, strict=True)
        ]
    twins = [name for name, count in Counter(names).items() if count > 1]
    if twins:
        raise UserError(f"`alignments` holds {examples(twins)} twice.\nGive each file once.")
    return names


def balanced(genes: Sequence[Gene], n_batches: int) -> Iterator[list[Gene]]:
    """The dearest gene first, each to the batch that has least work. Cost follows a file's size."""
    batches: list[tuple[float, int, list[Gene]]] = [(0, number, []) for number in range(n_batches)]
    for gene in sorted(genes, key=lambda gene: -gene.span[1]):
        work, number, members = heapq.heappop(batches)
        members.append(gene)
        heapq.heappush(batches, (work + gene.span[1] + 20_000, number, members))
    return (members for _, _, members in sorted(batches, key=lambda batch: batch[1]))


def plan_batches(inputs: Inputs, settings: Settings, spool: Path, batches: Sequence[str]) -> None:
    with atomic(spool) as scratch, scratch.open("wb") as stream:
        genes = list_genes(inputs, settings, stream)
    for path, members in zip(batches, balanced(genes, len(batches)), strict=True):
        with atomic(path) as scratch:
            scratch.write_bytes(pickle.dumps(members))
