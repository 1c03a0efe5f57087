"""The form that every list of 0-fold and 4-fold sites is read into."""

from typing import NamedTuple

import pandas as pd

from adaptrace.genetics.codes import Bytes
from adaptrace.genetics.intervals import Keys

# Classes beside the degeneracies 0, 2, 3 and 4.
DISPUTED = 5  # the file gives the base several classes
CHANGED = 6  # the base may have another class in the genome that it was lifted to


class CodingBases(NamedTuple):
    """Whole codons, 5' to 3', or single sites. The rows of one transcript are together."""

    transcripts: pd.DataFrame  # gene, name, transcript, contig, strand
    owner: Keys  # (n,): a row of `transcripts`, ascending
    positions: Keys  # (n, 3) or (n, 1), from 0
    classes: Bytes  # like `positions`
    incomplete: int = 0  # listed bases that make no whole codon
    stops: int = 0  # bases of stop codons
