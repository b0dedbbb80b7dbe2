"""Markdown pages, with what site generators add to them.

document    finds the blocks that contain prose
inline      finds the markup inside a block
prose       writes a translation so that its markup stays valid
anchors     keeps the links to headings working
"""
