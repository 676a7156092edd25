"""Who said what in which file."""
