"""Tell a sample's tissue and sex from its replicate's marks, by comparing the names of all."""

import re
from collections import defaultdict
from pathlib import Path

from adaptrace.errors import UserError, examples
from adaptrace.genetics.taxa import short_names

FEWEST_SPECIES = 3  # that share a word which is a tissue, and not a strain

SEXES = {"m": "male", "male": "male", "f": "female", "female": "female"}
REPLICATE = re.compile(r"(?i)(r|rep|replicate|biorep|ind|individual)\d+|rep[a-z]|\d+|i{2,3}|iv")
_RUN = re.compile(r"(?i)[sed]r[rxs]\d+|gsm\d+|s\d+|l00\d|rep|replicate")  # or says nothing
Words = dict[str, list[str]]


def _beside_species(name: str, tip: str) -> list[str]:
    spellings = tip, short_names([tip])[tip]
    species = "|".join(r"[\W_]+".join(re.findall(r"[^\W_]+", own)) for own in spellings)
    rest = re.sub(rf"(?i)(?<![^\W_])(?:{species})(?![^\W\d_])", " ", name)
    rest = re.sub(r"(?<=\d)(?=[A-Z][a-z]{2})", " ", rest)  # as in 1Aligned
    return re.findall(r"[^\W_]+(?:[+-](?![^\W_]))?", rest)


def _without_replicates(words: Words) -> Words:
    """Without a plain mark, a replicate is a word's number or a lone letter, if these count up."""
    numbers: dict[str, set[int]] = defaultdict(set)
    for word in (word.casefold() for own in words.values() for word in own):
        if found := re.fullmatch(r"(.*\D)(\d+)", word):
            numbers[found[1]].add(int(found[2]))
        elif len(word) == 1 and word.isalpha():
            numbers[""].add(ord(word))
    counting = {stem for stem, own in numbers.items() if max(own) - min(own) < len(own)}
    has_numerals = any(word.casefold() == "ii" for own in words.values() for word in own)

    def kept(own: list[str]) -> list[str]:
        own = [
            word for word in own if not _RUN.fullmatch(word) and not (has_numerals and word in "Ii")
        ]
        marks = [place for place, word in enumerate(own) if REPLICATE.fullmatch(word)]
        if marks or has_numerals:
            last = max(marks, key=lambda place: (not own[place].isdigit(), place), default=None)
            return [word for place, word in enumerate(own) if place != last]
        for place, word in reversed(list(enumerate(own))):
            stem = word.rstrip("0123456789") if len(word) > 1 else ""
            if stem != word and stem.casefold() in counting and word.casefold() != "m":
                return [*own[:place], *filter(None, [stem]), *own[place + 1 :]]
        return own

    return {name: kept(own) for name, own in words.items()}


def labels_from_names(tips: dict[str, str], path: Path, notes: list[str]) -> dict[str, str]:
    """The tissue and sex in each name, given its species. Words that all names have say nothing,
    unless they are all there is."""
    words = _without_replicates({name: _beside_species(name, tip) for name, tip in tips.items()})
    users: dict[str, set[str]] = defaultdict(set)
    for name, own in words.items():
        for word in own:
            users[word.casefold()].add(tips[name])
    spellings = {word.casefold(): word for own in sorted(words.values()) for word in own}
    labels, rare = {}, {}
    for name, own in words.items():
        folded = [word.casefold() for word in own]
        labels[name] = "_".join(spellings[w] for w in folded if len(users[w]) >= FEWEST_SPECIES)
        rare[name] = [w for w in folded if len(users[w]) < FEWEST_SPECIES and w.isalpha()]
    plain = {(tips[name], labels[name]) for name in tips if not rare[name]}
    odd = [name for name in tips if rare[name] and (tips[name], labels[name]) in plain]
    if any(labels.values()):
        odd += [name for name, label in labels.items() if not label]
    if odd:
        raise UserError(
            f"{path}: the names do not show whether {examples(odd)} are replicates of the other "
            "samples of their species.\nGive a sheet as `samples`, or list them under `exclude`."
        )
    if strains := sorted({spellings[word] for own in rare.values() for word in own}):
        notes.append(f"These words were taken for strains or individuals: {examples(strains)}.")
    return labels


def sex_and_organ(label: str) -> tuple[str | None, str]:
    words = re.findall(r"[^\W_]+", re.sub(r"^(Male|Female)(?=[A-Z])", r"\1_", label))
    sexes = [SEXES[word.casefold()] for word in words if word.casefold() in SEXES]
    organ = "_".join(word for word in words if word.casefold() not in SEXES)
    return sexes[0] if len(sexes) == 1 else None, organ
