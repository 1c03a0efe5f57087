"""A small made-up project for `orthologs`."""

import numpy as np
import pandas as pd

import adaptrace
from adaptrace.demo.fish_genes import mutated, random_codons

SPECIES = ["ant", "bee", "cod", "doe", "eel"]
GROUPS = ["OG1", "OG2", "OG3"]


def text_of(codons):
    return codons.tobytes().decode()


class Project:
    """Five species with a gene in each of three groups, such as bee2 in OG2."""

    def __init__(self, folder):
        rng = np.random.default_rng(1)
        self.folder, roots = folder, [random_codons(n, rng) for n in (60, 70, 80)]
        self.cds = {
            tip: {f"{tip}{n}": text_of(mutated(root, 0.03, rng)) for n, root in enumerate(roots, 1)}
            for tip in SPECIES
        }
        self.table = pd.DataFrame({"Orthogroup": GROUPS} | {t: list(self.cds[t]) for t in SPECIES})
        self.counts = {
            tip: "gene\tR1\tR2\n" + "".join(f"{tip}{n}\t{10 * n}\t{n}\n" for n in (1, 2, 3))
            for tip in SPECIES
        }

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)
        return self.folder / name

    def run(self, **options):
        for tip, records in self.cds.items():
            self.write(f"cds/{tip}.fa", "".join(f">{k}\n{v}\n" for k, v in records.items()))
        for tip, text in self.counts.items():
            self.write(f"counts/{tip}.tsv", text)
        files = {"orthogroups": self.write("groups.tsv", self.table.to_csv(sep="\t", index=False))}
        files |= {key: self.folder / key for key in ("cds", "counts")}
        return adaptrace.orthologs(**files | options)


def status(result):
    return dict(zip(result.genes["id"], result.genes["status"], strict=True))


def rows(result, group):
    lines = result.alignments[group].splitlines()
    return {name[1:].split()[0]: row for name, row in zip(lines[::2], lines[1::2], strict=True)}
