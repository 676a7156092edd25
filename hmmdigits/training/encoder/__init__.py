"""Training the states' scores on features from a pretrained encoder."""

from hmmdigits.training.encoder.stage import adapt_encoder, add_encoder

__all__ = ["adapt_encoder", "add_encoder"]
