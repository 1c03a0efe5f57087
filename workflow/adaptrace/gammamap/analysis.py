"""From either kind of input to a study."""

from adaptrace.gammamap.loci import read_alignments
from adaptrace.gammamap.populations import read_populations
from adaptrace.gammamap.settings import Inputs, Settings
from adaptrace.gammamap.study import Lineages, Study


def read_study(inputs: Inputs, settings: Settings, seed: int) -> Study:
    if inputs.alignments:
        lineages = Lineages.read(list(settings.lineages), inputs.tree)
        return read_alignments(inputs.alignments, lineages, settings, seed)
    return read_populations(inputs.populations, inputs.tree, settings, seed)
