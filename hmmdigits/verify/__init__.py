"""Who is speaking, and whether a spoken PIN is right."""
