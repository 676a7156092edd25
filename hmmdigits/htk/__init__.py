"""HTK's file formats, one module each; reading and writing only."""
