"""From samples to feature vectors, on one framing and spectrum path."""
