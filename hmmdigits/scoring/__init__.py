"""How good a result is: alignments, counts, confusions, intervals and error curves."""
