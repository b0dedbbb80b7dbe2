"""Faster ways to compute what `mt.model` computes. Each is tested against the plain way."""
