"""Bytes in and out: opening, unpacking and decoding inputs, and writing so that a crash loses nothing."""
