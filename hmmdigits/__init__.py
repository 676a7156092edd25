"""Spoken-digit recognisers from a few speakers' recordings."""
