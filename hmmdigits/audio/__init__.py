"""Sound as samples: reading, resampling, finding speech and adding noise."""
