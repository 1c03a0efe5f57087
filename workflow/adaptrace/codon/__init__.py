"""Codon models and the branch-site test (Zhang, Nielsen and Yang 2005)."""
