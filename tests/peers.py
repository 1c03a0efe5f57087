"""Run codeml and FastCodeML, and read what they report. Each run needs a folder of its own."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np

# codeml's `model` and `NSsites`, and whether the last omega is fixed at 1
MODELS = {
    "M0": (0, 0, False),
    "M1a": (0, 1, False),
    "M2a": (0, 2, False),
    "M7": (0, 7, False),
    "M8": (0, 8, False),
    "M8a": (0, 8, True),
    "two_ratio": (2, 0, False),
    "two_ratio_null": (2, 0, True),
    "A_null": (2, 2, True),
    "A_alt": (2, 2, False),
}
FREQUENCIES = {"equal": 0, "F1x4": 1, "F3x4": 2, "F61": 3}
LENGTHS = {"ignore": 0, "start": 1, "fixed": 2}
NUMBER = r"-?\d+\.\d+"


def parse_newick(newick):
    """Nested (children, name, mark, length), the last two as text. Quoted names are not read."""
    open_clades, children = [[]], []
    for label, separator in re.findall(r"([^(),;]*)([(),;])", newick.strip().rstrip(";") + ";"):
        if separator == "(":
            open_clades.append([])
            continue
        mark, length = re.search(r"#\d+|$", label)[0], re.search(r":\s*[^\s#]+|$", label)[0]
        name = re.split("[#:]", label)[0].strip()
        length = length and f":{float(length[1:]):.10f}"
        open_clades[-1].append((children, name, mark, length))
        children = open_clades.pop() if separator == ")" else []
    return open_clades[0][0]


def format_newick(node, aliases, binary=False, most=3):
    """With `binary`, zero-length branches resolve every polytomy but the root's three branches."""
    children, name, mark, length = node
    while binary and len(children) > most:
        children = [(children[:2], "", "", ":0.0"), *children[2:]]
    below = ",".join(format_newick(child, aliases, binary, 2) for child in children)
    return (f"({below})" if children else aliases[name]) + mark + length


def write_inputs(folder, names, sequences, newick):
    """The alignment and tree, whose tips must be `names`. The programs see them as t1, t2..."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    aliases = {name: f"t{number}" for number, name in enumerate(names, 1)}
    rows = [f"{aliases[name]}  {row.upper()}\n" for name, row in zip(names, sequences, strict=True)]
    (folder / "alignment.phy").write_text(f"{len(rows)} {len(sequences[0])}\n" + "".join(rows))
    tree = parse_newick(newick)
    (folder / "codeml.tree").write_text(f"{len(rows)} 1\n{format_newick(tree, aliases)};\n")
    (folder / "given.nwk").write_text(format_newick(tree, aliases) + ";\n")
    (folder / "binary.nwk").write_text(format_newick(tree, aliases, binary=True) + ";\n")
    (folder / "names.json").write_text(json.dumps({new: old for old, new in aliases.items()}))


def codeml_command(
    folder,
    model,
    program="codeml",
    method=1,
    frequencies="F3x4",
    code=0,
    omega=None,
    kappa=2.0,
    lengths="ignore",
    start=None,
):
    """Write the control file, delete old results, and return the words to run in `folder`.

    `code` is codeml's `icode`: 0 is the standard code, 1 the vertebrate mitochondrial one.
    `omega` and `kappa` are starting values; the null models that fix omega at 1 ignore `omega`.
    `lengths` says what becomes of the tree's lengths: "ignore", "start" or "fixed".
    `start` is every parameter's first value, in codeml's order. Without it codeml perturbs its
    start by the clock, and can end on a different maximum each time.
    """
    branches, sites, fixed = MODELS[model]
    if omega is None:
        omega = 1.5 if model in ("M2a", "M8", "A_alt") else 0.4
    settings = {
        "seqfile": "alignment.phy",
        "treefile": "codeml.tree",
        "outfile": "codeml.out",
        "noisy": 0,
        "verbose": 0,
        "runmode": 0,
        "seqtype": 1,
        "CodonFreq": FREQUENCIES[frequencies],
        "icode": code,
        "clock": 0,
        "model": branches,
        "NSsites": sites,
        "ncatG": 10,
        "fix_kappa": 0,
        "kappa": kappa,
        "fix_omega": int(fixed),
        "omega": 1 if fixed else omega,
        "fix_alpha": 1,
        "alpha": 0,
        "getSE": 0,
        "RateAncestor": 0,
        "Small_Diff": 5e-7,
        "cleandata": 0,
        "fix_blength": LENGTHS[lengths],
        "method": 0 if lengths == "fixed" else method,  # method 1 works a branch at a time
    }
    Path(folder, "codeml.ctl").write_text("".join(f"{k} = {v}\n" for k, v in settings.items()))
    for name in ("codeml.out", "rst", "in.codeml"):
        Path(folder, name).unlink(missing_ok=True)
    if start:
        Path(folder, "in.codeml").write_text(" ".join(map(str, start)) + "\n")
    # With its input closed, codeml cannot wait for Enter after a warning.
    return ["sh", "-c", 'exec "$0" codeml.ctl < /dev/null', str(program)]


def numbers_after(label, text):
    """The numbers on the first line that starts with the pattern `label`, if there is one."""
    line = re.search(rf"^ *{label}(.*)", text, re.MULTILINE)
    # Wide values run into each other, but all in one table have five decimals.
    return [float(value) for value in re.findall(r"\d+\.\d{5}", line[1])] if line else None


def site_classes(rst, method):
    """The sites-by-classes table of "NEB" or "BEB" probabilities, if there is one."""
    table = re.search(rf"\({method}\) probabilities for.*\n\(amino.*\s*\n((?: *\d+ \S .*\n)+)", rst)
    if not table:
        return None
    return np.array([row.split("(")[0].split()[2:] for row in table[1].splitlines()], dtype=float)


def read_codeml(folder):
    """The fit, with None for what the model does not have.

    `proportions`, `omegas` (the background's) and `foreground_omegas` have one value a site class.
    `neb` and `beb` are each site's probability of the last class, or of 2a plus 2b in model A;
    `neb_classes` and `beb_classes` are the whole tables. `tree` has the given names and no marks.
    """
    text, rst = (Path(folder, name).read_text() for name in ("codeml.out", "rst"))
    head = re.search(rf"^lnL\(.*np: *(\d+)\): *({NUMBER})", text, re.MULTILINE)
    if not head:
        raise ValueError(f"codeml reported no likelihood in {folder}")
    text = text[head.end() :]
    names = json.loads(Path(folder, "names.json").read_text())
    tree = re.search(r"^\(+t\d+:.*;", text, re.MULTILINE)[0].replace(" ", "")
    beta = re.search(rf"\bp = *({NUMBER}) +q = *({NUMBER})", text)
    omegas = numbers_after(r"(?:w:|background w|omega \(dN/dS\) =)", text)
    foreground = numbers_after("foreground w", text)
    if ratios := numbers_after(r"w \(dN/dS\) for branches:", text):
        omegas, foreground = ratios[:1], ratios[1:]
    fit = {
        "lnL": float(head[2]),
        "n_parameters": int(head[1]),
        "kappa": numbers_after(r"kappa \(ts/tv\) =", text)[0],
        "proportions": numbers_after("(?:p:|proportion)", text) or [1.0],
        "omegas": omegas,
        "foreground_omegas": foreground,
        "p": float(beta[1]) if beta else None,
        "q": float(beta[2]) if beta else None,
        "tree": re.sub(r"t\d+", lambda alias: names[alias[0]], tree),
    }
    neb, beb = site_classes(rst, "NEB"), site_classes(rst, "BEB")
    first_selected = -2 if foreground else -1
    for key, table in (("neb", neb), ("beb", beb)):
        fit[f"{key}_classes"] = table
        # codeml gives BEB for just the models that have a selected class.
        fit[key] = None if beb is None else table[:, first_selected:].sum(axis=1)
    return fit


def run_codeml(folder, model, **options):
    """Fit a model to the inputs in `folder`. The options are those of `codeml_command`."""
    command = codeml_command(folder, model, **options)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise RuntimeError(f"codeml failed in {folder}:\n{done.stdout[-1000:]}{done.stderr}")
    return read_codeml(folder)


def fastcodeml_command(folder, program, binary=False, finish_null=True, seed=1):
    """The words to run in `folder` for the null and the alternative, and BEB if significant.

    FastCodeML reads polytomies. `binary` resolves them, but the added branches are optimised like
    the rest, so the likelihood can then exceed that of the given tree.
    Without `finish_null`, FastCodeML drops the null once the test cannot be significant.
    """
    tree = Path(folder, "binary.nwk" if binary else "given.nwk").resolve()
    options = ["-nt", "1", "-s", str(seed), *(["-ps"] if finish_null else [])]
    return [str(program), *options, str(tree), str(tree.with_name("alignment.phy"))]


def read_fastcodeml(printed):
    """The null's lnL, or None if that fit was dropped, and the alternative's."""
    null, alternative = (re.search(rf"LnL{number}: *({NUMBER})", printed) for number in (0, 1))
    if not alternative or not (null or "skipping" in printed):
        raise ValueError(f"FastCodeML reported no likelihood:\n{printed[-1000:]}")
    return float(null[1]) if null else None, float(alternative[1])
