"""A branch-site scan that is as small as can be scattered."""

import random

from tests.workflow.runner import write_config

_CODONS = ["GCT", "GCC", "AAA", "AGA", "CTG", "ATG", "GAT", "GAA", "TCT", "ACT"]


def scan_analysis(folder, genes=4, batches=2):
    rng = random.Random(1)
    (folder / "genes").mkdir(parents=True)
    for gene in range(genes):
        root = rng.choices(_CODONS, k=40)
        tips = {
            tip: "".join(rng.choice(_CODONS) if rng.random() < 0.1 else codon for codon in root)
            for tip in "abcd"
        }
        (folder / f"genes/{gene}.fa").write_text("".join(f">{n}\n{s}\n" for n, s in tips.items()))
    (folder / "tree.nwk").write_text("((a #1,b),c,d);")
    return {
        "method": "branch_site",
        "inputs": {"alignments": "genes", "tree": "tree.nwk"},
        "settings": {"batches": batches},
    }


def scan_config(folder, **options):
    return write_config(folder / "config.yaml", {"scan": scan_analysis(folder, **options)})
