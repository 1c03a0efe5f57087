"""`branch_site`, `gammamap` and `orthologs`: the names of sequences, species and tips."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from adaptrace.check.findings import Findings, Names
from adaptrace.codon import settings as codon
from adaptrace.codon.foregrounds import Design, SkipError, for_gene
from adaptrace.codon.genes import Gene, list_genes, species_design, tree_files
from adaptrace.codon.prepare import prepare
from adaptrace.errors import UserError, examples, suggestion
from adaptrace.formats.alignments import AlignmentError, parse_alignment
from adaptrace.formats.gene_files import gene_files, is_tree
from adaptrace.formats.newick import read_tree
from adaptrace.formats.orthogroups import read_orthogroups
from adaptrace.gamma import settings as gamma
from adaptrace.gamma.analysis import read_study
from adaptrace.gamma.study import Lineages
from adaptrace.orthologs import settings as orthologs
from adaptrace.orthologs.plan import make_plan
from adaptrace.orthologs.species import find_files

MAX_GENES = 2_000  # of a longer scan, this many are looked into, evenly spread
MAX_GENOME_BYTES = 500_000_000  # in all. Of more, only the files' names are matched.


def check_scan(inputs: codon.Inputs, settings: codon.Settings, findings: Findings) -> None:
    has_genes, has_trees = findings.has(*inputs.alignments), findings.has(*inputs.tree)
    if has_genes and has_trees:
        with findings.step(), tempfile.TemporaryFile(dir=findings.scratch) as spool:
            genes = list_genes(inputs, settings, spool)
            findings.facts.append(f"{len(genes):,} genes")
            findings.names.genes = [gene.name for gene in genes]
            findings.names.has_all_genes = True
            chosen = genes[:: -(-len(genes) // MAX_GENES)]
            skips = [(gene.name, _skip(gene, gene.content(spool), settings)) for gene in chosen]
            _report(((n, s.status, s.message) for n, s in skips if s), len(chosen), findings)
            return
    if has_genes:
        _readable(inputs.alignments, findings)
    elif has_trees:
        with findings.step():
            if len(trees := tree_files(inputs.tree)) == 1:
                design = species_design(trees[0], settings)
                _species_on_tree(
                    findings.foreseen.get(inputs.alignments[0], Names()), design, settings, findings
                )


def _skip(gene: Gene, content: bytes, settings: codon.Settings) -> SkipError | None:
    """Why none of the gene's tests would be made."""
    if isinstance(gene.design, SkipError):
        return gene.design
    try:
        made_of = prepare(content, gene.design, settings).made_of
    except SkipError as error:
        return error
    found = [own for _, own in for_gene(gene.design, made_of, settings)]
    skips = [own for own in found if isinstance(own, SkipError)]
    return skips[0] if skips and len(skips) == len(found) else None


def _report(skips: Iterable[tuple[str, str, str]], total: int, findings: Findings) -> None:
    """A gene, its status and a message each. One bad gene stops no run, but all of them do."""
    by_status = defaultdict(list)
    for gene, status, message in skips:
        by_status[status].append((gene, message))
    is_all = sum(map(len, by_status.values())) == total
    for status, own in by_status.items():
        (findings.problems if is_all else findings.cautions).append(
            f"{len(own):,} of the {total:,} genes read would be skipped as {status}: "
            f"{examples((gene for gene, _ in own), 3)}.\n{own[0][0]}: {own[0][1]}"
        )


def _readable(paths: list[Path], findings: Findings) -> None:
    """What can be said of alignments where the tree is at fault."""
    with findings.step():
        skips, total = [], 0
        for file in islice((own for own in gene_files(paths) if not is_tree(own)), MAX_GENES):
            total += 1
            try:
                if file.problem:
                    raise AlignmentError("unreadable", file.problem)
                parse_alignment(file.content)
            except AlignmentError as error:
                skips.append((file.gene, error.status, str(error)))
        _report(skips, total, findings)


def _species_on_tree(
    names: Names, design: Design, settings: codon.Settings, findings: Findings
) -> None:
    if unknown := [name for name in names.species if design.matcher.tip_of(name) is None]:
        is_fatal = settings.unmatched_sequences == "skip" or unknown == names.species
        (findings.problems if is_fatal else findings.cautions).append(
            f"{len(unknown):,} of {len(names.species):,} species in {names.source} are not tips of "
            f"{design.source}: {examples(unknown)}.\n{suggestion(unknown[0], design.tree.tips)} "
            "Rename them in the tree, or through `species_names`."
        )


def check_gammamap(inputs: gamma.Inputs, settings: gamma.Settings, findings: Findings) -> None:
    files = inputs.alignments or list(inputs.populations.values())
    has_loci, has_tree = findings.has(*files), findings.has(inputs.tree)
    if has_loci and (has_tree or not inputs.tree):
        with findings.step():
            study = read_study(inputs, settings, findings.project.seed)
            findings.facts.append(f"{len(study.loci):,} loci, {study.lineages.n_tips} lineages")
            findings.names = Names(genes=study.given["locus"].unique().tolist(), has_all_genes=True)
            loci = study.given.drop_duplicates("locus").query("status != 'not_chosen'")
            skips = loci.query("status != 'ok'")[["locus", "status", "reason"]]
            _report(skips.itertuples(index=False), len(loci), findings)
            return
    if inputs.populations:
        findings.names = findings.foreseen.get(files[0], Names())
    if has_loci and inputs.alignments:
        _readable(inputs.alignments, findings)
    if inputs.tree and has_tree:
        with findings.step():
            names = list(settings.lineages or inputs.populations)
            names += [settings.outgroup] if settings.outgroup else []
            if len(names) == 1:  # its outgroup is the second lineage
                read_tree(inputs.tree)
            else:
                Lineages.read(names, inputs.tree)


def check_orthologs(
    inputs: orthologs.Inputs, settings: orthologs.Settings, findings: Findings
) -> None:
    others = [inputs.cds, inputs.genomes, inputs.annotations, inputs.counts]
    has_all = findings.has(*(path for paths in others for path in paths or []))
    if not findings.has(inputs.orthogroups):
        return
    with findings.step():
        listed = read_orthogroups(inputs.orthogroups)
        groups = listed["orthogroup"].unique().tolist()
        findings.facts.append(f"{len(groups):,} orthogroups")
        findings.names = Names(inputs.orthogroups, genes=groups, has_all_genes=True)
        if not has_all:
            return
        named = [name for name in listed["species"].unique() if name]
        files = find_files(named, inputs, settings, findings.folder())
        findings.names.species = species = sorted(set(files.names.values()))
        findings.facts.append(f"{len(species):,} species")
        if sum(path.stat().st_size for path in inputs.genomes or []) > MAX_GENOME_BYTES:
            findings.cautions += [*files.notes, "The genomes are too large to read in a check."]
            return
        try:
            _plan(inputs, settings, findings)
        except UserError:
            # It stops at the first species at fault, and there may be others.
            for name in species:
                exclude = [*settings.exclude, *(other for other in species if other != name)]
                alone = settings.model_copy(update={"exclude": exclude, "min_species": 0})
                with findings.step(), tempfile.TemporaryFile(dir=findings.scratch) as spool:
                    make_plan(inputs, alone, spool)
            raise


def _plan(inputs: orthologs.Inputs, settings: orthologs.Settings, findings: Findings) -> None:
    with tempfile.TemporaryFile(dir=findings.scratch) as spool:
        plan = make_plan(inputs, settings, spool)
    findings.cautions += plan.notes
    findings.names.species = sorted({*plan.genes["species"][plan.genes["status"] == "ok"]})
