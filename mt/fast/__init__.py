"""Faster ways to compute what `mt.model` states plainly. Each has a test against the plain way."""
