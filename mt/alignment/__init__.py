"""Pairing the sentences of documents with those of their translations, for `mt align`.

    job.py          from files on disk to a corpus on disk
    folders.py      which files of two folders belong together
    reading.py      from a file to its sentences. `subtitles.py`, `tables.py` and `wrapped.py` read three kinds of file.
    aligner.py      rounds of searching for links and of learning from them. Start here for the method.
    evidence.py     the scores of links
    anchors.py      cutting long documents into regions that are small enough to search whole
    lattice.py      the search
    side.py         the sentences of one language, as numbers
    output.py       the corpus as TSV, TMX or JSON Lines, and the table to review

Each kind of evidence for a link is learnt from the documents themselves: `lengths.py`, `lexicon.py`, `punctuation.py`,
`inner_stops.py` and `times.py`.
"""
