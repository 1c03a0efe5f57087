"""The names of the species, and which of them each file belongs to."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from adaptrace.errors import UserError, examples, suggestion
from adaptrace.formats.files import damaged
from adaptrace.genetics.taxa import AmbiguousNameError, TipMatcher, short_names
from adaptrace.orthologs.settings import Inputs, Settings
from adaptrace.settings import existing_files

SOURCES = ("cds", "genomes", "annotations", "counts")
_ONE_SAMPLE = ("quant", "abundance")  # salmon and kallisto give each sample a folder


@dataclass
class SpeciesFiles:
    files: dict[str, dict[str, list[Path]]]  # by source, then by species
    names: dict[str, str]  # from the names in the table of orthogroups
    notes: list[str] = field(default_factory=list)

    def one(self, source: str, species: str) -> Path | None:
        found = self.files[source].get(species, [])
        if len(found) > 1:
            raise UserError(
                f"`{source}` has several files of {species}: {examples(found)}.\nGive only one."
            )
        return found[0] if found else None


def _matching(matcher: TipMatcher, name: str) -> str | None:
    try:
        return matcher.tip_of(name)
    except AmbiguousNameError as error:
        raise UserError(
            str(error).replace("sequence", "name").replace("tips of the tree", "species")
        ) from None


def _word_in(path: Path, matcher: TipMatcher) -> str | None:
    """In the file's name, or else in its folder's."""
    places = [path, path.parent, *[path.parent.parent] * (path.name.split(".")[0] in _ONE_SAMPLE)]
    return next(filter(None, (_matching(matcher, place.name) for place in places)), None)


def _species_names(given: Iterable[str], settings: Settings) -> dict[str, str]:
    renamed, given = TipMatcher(settings.species_names), list(given)
    short = short_names(given)
    return {
        name: re.sub(r"\s+", "_", settings.species_names[word] if word else short[name])
        for name in given
        for word in [_matching(renamed, name)]
    }


def _unpacked(paths: list[Path], folder: Path) -> list[Path]:
    found = []
    for path in paths:
        if path.suffix.lower() != ".zip":
            found.append(path)
            continue
        try:
            with zipfile.ZipFile(path) as archive:
                archive.extractall(folder / path.name)
            found += existing_files(path.name + "/**/*", folder)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise damaged(path, error) from None
    return found


def find_files(
    listed: list[str], inputs: Inputs, settings: Settings, scratch: Path
) -> SpeciesFiles:
    """`listed` are the table's species. If it has none, the files name them."""
    paths = {key: _unpacked(getattr(inputs, key) or [], scratch / key) for key in SOURCES}
    # featureCounts writes a report beside each table.
    paths["counts"] = [path for path in paths["counts"] if path.suffix != ".summary"]
    of_files = [
        path.name.split(".")[0] for path in paths["cds"] + paths["genomes"] or paths["counts"]
    ]
    names = _species_names(listed or dict.fromkeys(of_files), settings)
    if unknown := [name for name in settings.exclude if name not in {*names, *names.values()}]:
        raise UserError(
            f"`exclude` names {examples(unknown)}, which is no species of {inputs.orthogroups}.\n"
            f"{suggestion(unknown[0], names.values())}"
        )
    words = {own: own for own in names.values()} | names | settings.species_names
    excluded = {names.get(name, name) for name in settings.exclude}
    found = SpeciesFiles({}, {name: own for name, own in names.items() if own not in excluded})
    matcher = TipMatcher(words)
    for source, own in paths.items():
        found.files[source], strays = defaultdict(list), []
        for path in sorted(own):
            if word := _word_in(path, matcher):
                found.files[source][re.sub(r"\s+", "_", words[word])].append(path)
            else:
                strays.append(path.name)
        if strays and len(strays) == len(own):
            raise UserError(
                f"No file of `{source}` is named after a species of {inputs.orthogroups}.\n"
                f"  files: {examples(strays, 3)}\n  species: {examples(names.values(), 3)}\n"
                "Rename the files, or pair the names in `species_names`."
            )
        if strays:
            found.notes.append(
                f"Caution: {len(strays):,} files of `{source}` name no species of the orthogroups: "
                f"{examples(strays)}."
            )
    return found
