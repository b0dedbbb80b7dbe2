"""Subtitles.

`srt` and `webvtt` each read and write one format. `cues` is used by both: it joins the cues of a sentence for the
model, and divides the translation among them again.
"""
