"""Small functions that other processes run. Importing this loads nothing heavy."""

from importlib import import_module

from tests.benchmarks.measure import elsewhere


def _make(module, name, *arguments):
    return getattr(import_module(f"tests.benchmarks.{module}"), name)(*arguments)


def make(name, *arguments, module="inputs"):
    """Call a function that makes inputs, in a process of its own."""
    return elsewhere(_make, module, name, *arguments)


def nothing(_result):
    return None


def best_lnl(result):
    return result.fits["lnL"].iloc[0]


def totals(result):
    counts = result.genes[["pn_all", "ps_all", "dn_all", "ds_all"]].sum()
    return "Pn, Ps, Dn, Ds: " + ", ".join(map(str, counts))


def branch_site_lnl(result):
    return result.tests[["lnL_null", "lnL_alt"]].iloc[0].tolist()


def expression_lnl(result):
    return result.genes.set_index("gene")[["lnL_bm", "lnL_ou1", "lnL_multi"]].dropna()
