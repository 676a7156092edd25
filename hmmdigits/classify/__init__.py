"""Isolated words as fixed-length vectors, and the classifiers that are compared on them."""
