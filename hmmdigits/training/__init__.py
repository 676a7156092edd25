"""Statistics, re-estimation, tying, mixtures, the network and adaptation."""
