"""Recipes and their steps: Gaussians, LDA and fine-tuning; and pretraining."""
