"""Training the small network: its clips, the material made from them, and the descent."""
