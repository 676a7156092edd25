"""Sound as samples: reading, resampling, mixing channels and adding noise."""
