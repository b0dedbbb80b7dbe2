"""Turning files and Hub data sets into clean sentence pairs."""
