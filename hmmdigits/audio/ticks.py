"""HTK's unit of time. It stands alone so that reading labels does not load numpy."""

TICKS = 10_000_000  # In a second: each is 100 ns.
