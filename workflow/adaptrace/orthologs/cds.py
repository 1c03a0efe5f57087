"""One species' coding sequences, grouped by gene, and the ids that each goes by."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from Bio.Seq import reverse_complement

from adaptrace.errors import UserError
from adaptrace.formats.annotation import Transcript, read_annotation
from adaptrace.formats.fasta import read_fasta
from adaptrace.formats.files import open_text
from adaptrace.genetics.codes import BASE_OF, NO_BASE, STOP, Bytes, amino_acids
from adaptrace.genetics.contigs import Aliases
from adaptrace.orthologs.settings import Settings

NO_CODON = 64
_FEWEST_CODONS = 10
# Other letters than those of bases and their ambiguity codes become '!'.
_PLAIN = bytes(
    ord(letter if letter in "ACGTRYSWKMBDHVN" else {"U": "T", "X": "N", "?": "N"}.get(letter, "!"))
    for letter in (bytes([byte]).upper().decode("latin-1") for byte in range(256))
)
_TAG = re.compile(r"(\w+)[:=]([^\s\];,]+)")
# In GenBank, `gene` is a symbol that several loci may share.
_GENE_TAGS = ("locus_tag", "gene_id", "gene", "locus")
_OTHER_TAGS = (*_GENE_TAGS, "gene_symbol", "protein_id", "polypeptide", "transcript_id", "ID")
_CROSS_REFERENCE = re.compile(r"(?<=GeneID:)\d+|FB(?:tr|pp)\d+")
_SKIPPED_BASES = {"2": 1, "3": 2}  # by the `frame` of one of NCBI's partial CDS
_ISOFORM_ENDING = re.compile(r"(\.t\d+|_i\d+(\.p\d+)?|-R[A-Z]|-mRNA-\d+)$")
_DECORATION = re.compile(r"^(gene|transcript|rna|cds|CDS)[:_-](?=[A-Z])|^(gene|transcript|rna)[:-]")
_VERSIONED = re.compile(r"(ENS[A-Z]*\d+|[NXYW][MP]_\d+)\.\d+")
_PUNCTUATION = str.maketrans(":,()", "____")  # as OrthoFinder rewrites it
_PROTEIN = re.compile(r'protein_id[ =]"?([^";\s]+)')
_OWNER = re.compile(r'(?:Parent=|transcript_id ")([^";,\s]+)')


class Isoform(NamedTuple):
    gene: str
    transcript: str
    other_ids: tuple[str, ...]
    bases: bytes
    problem: str = ""


def id_key(name: str) -> str:
    """An id without what databases and OrthoFinder add to it."""
    name = _DECORATION.sub("", name)
    if name.startswith("lcl|"):  # NCBI's translated CDS
        name = name.replace("_prot_", "_cds_")
    return found[1] if (found := _VERSIONED.fullmatch(name)) else name.translate(_PUNCTUATION)


def codons_of(bases: bytes) -> Bytes:
    """Whole codons only. One with an ambiguous base is NO_CODON."""
    own = BASE_OF[np.frombuffer(bases, np.uint8, len(bases) // 3 * 3)]
    first, second, third = own[0::3], own[1::3], own[2::3]
    codons: Bytes = 16 * first + 4 * second + third
    codons[(first | second | third) >= NO_BASE] = NO_CODON
    return codons


def translated(codons: Bytes, code: int) -> bytes:
    return codons.tobytes().translate(amino_acids(code).tobytes().ljust(256, b"X"))


def checked(isoform: Isoform, settings: Settings) -> Isoform:
    """In capitals, without its final stop or a partial codon; or with its problem."""
    bases = isoform.bases.translate(_PLAIN, b"-.")
    protein = translated(codons_of(bases), settings.genetic_code)
    inner = protein.removesuffix(bytes([STOP]))
    n_stops, is_ragged = inner.count(STOP), len(bases) % 3 > 0
    # A CDS that was cut short has a partial codon too, but it does not end in a stop.
    is_shifted = is_ragged and (
        n_stops > 0
        or (inner == protein and translated(codons_of(bases[-3:]), settings.genetic_code) == b"*")
    )
    problems = {
        isoform.problem: bool(isoform.problem),
        "not_nucleotides": b"!" in bases,
        "frameshift": is_shifted,
        "internal_stop": n_stops > settings.max_stops,
        "too_short": len(inner) - inner.count(b"X") < _FEWEST_CODONS,
    }
    problem = next((name for name, applies in problems.items() if applies), "")
    return isoform._replace(bases=bases[: 3 * len(inner)], problem=problem)


class Catalogue:
    """The isoforms of each gene, and the gene of each id."""

    def __init__(self, isoforms: Iterable[Isoform]) -> None:
        self.isoforms: dict[str, list[Isoform]] = defaultdict(list)
        self._genes: dict[str, str] = {}
        for isoform in isoforms:
            self.isoforms[isoform.gene].append(isoform)
            for key in map(id_key, isoform.other_ids):
                # A symbol that several genes share names none of them.
                if self._genes.setdefault(key, isoform.gene) != isoform.gene:
                    self._genes[key] = ""
        for gene, own in self.isoforms.items():
            self._genes.update({id_key(isoform.transcript): gene for isoform in own})
        self._genes.update({id_key(gene): gene for gene in self.isoforms})

    def gene_of(self, name: str) -> str:
        """Or else "". The id may have a species and '|' before it, or be of another isoform."""
        bare = name.rsplit("|", maxsplit=1)[-1]
        return (
            self._genes.get(id_key(name))
            or self._genes.get(id_key(bare))
            or self._genes.get(id_key(_ISOFORM_ENDING.sub("", bare)), "")
        )

    def best(self, gene: str, settings: Settings) -> Isoform:
        """The longest sound isoform or, if there is none, the longest."""
        ranked = sorted(self.isoforms[gene], key=lambda own: (-len(own.bases), own.transcript))
        for isoform in ranked:
            if not (found := checked(isoform, settings)).problem:
                return found
        return checked(ranked[0], settings)


def from_fasta(path: Path, annotation: Path | None) -> Iterator[Isoform]:
    """Genes come from the annotation, from the databases' headers, or from ids like g1.t2."""
    known = {
        id_key(name): (transcript.gene, (transcript.id, *others))
        for transcript, others in (_annotated(annotation) if annotation else ())
        for name in (transcript.id, *others[1:])
    }
    seen: set[str] = set()
    for name, description, letters in read_fasta(path):
        if name in seen:
            raise UserError(f"{path} has two sequences named {name}.\nKeep one, or rename it.")
        seen.add(name)
        # The first of a kind counts, as free text comes last.
        tags = dict(reversed(_TAG.findall(description.replace("parent=FBgn", "gene=FBgn"))))
        others = [tags[key] for key in _OTHER_TAGS if key in tags]
        others += _CROSS_REFERENCE.findall(description)
        gene = next((tags[key] for key in _GENE_TAGS if key in tags), _ISOFORM_ENDING.sub("", name))
        own, more = known.get(id_key(tags.get("protein_id", name)), (gene, ()))
        bases = letters[_SKIPPED_BASES.get(tags.get("frame", ""), 0) :].tobytes()
        yield Isoform(own, name, (gene, *others, *more), bases)


def from_annotation(path: Path) -> Iterator[Isoform]:
    """The ids alone, for a species that has only counts."""
    return (Isoform(own.gene, own.id, others, b"") for own, others in _annotated(path))


def _annotated(path: Path) -> Iterator[tuple[Transcript, tuple[str, ...]]]:
    """Each transcript with its gene's symbol, and then its protein's id if it has one."""
    proteins = {}
    with open_text(path, errors="replace") as text:
        for line in text:
            if "protein_id" in line and (own := _PROTEIN.search(line)):
                proteins[id_key(owner[1]) if (owner := _OWNER.search(line)) else ""] = own[1]
    for transcript in read_annotation(path).transcripts:
        protein = proteins.get(id_key(transcript.id))
        yield transcript, (transcript.name, protein) if protein else (transcript.name,)


def from_genome(genome: Path, annotation: Path) -> Iterator[Isoform]:
    """Only one contig is in memory at a time."""
    aliases, waiting = Aliases({}, loosely=True), defaultdict(list)
    for transcript, others in _annotated(annotation):
        waiting[aliases.canonical(transcript.contig)].append((transcript, others))
    for contig in read_fasta(genome):
        for transcript, others in waiting.pop(aliases.canonical(contig.name), ()):
            pieces, problem = sorted(transcript.pieces), transcript.problem
            bases = b"".join(contig.letters[piece.start : piece.end].tobytes() for piece in pieces)
            if len(bases) < transcript.length:
                problem = "beyond_contig"
            if pieces[0].strand == "-":
                bases = reverse_complement(bases.decode("latin-1")).encode("latin-1")
            bases = bases[transcript.pieces[0].phase :]
            yield Isoform(transcript.gene, transcript.id, others, bases, problem)
    for transcript, others in (entry for own in waiting.values() for entry in own):
        yield Isoform(transcript.gene, transcript.id, others, b"", "contig_not_in_genome")
