"""The Transformer of "Attention Is All You Need", and the folder it is saved in."""
