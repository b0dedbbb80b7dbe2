"""Scripture in USFM.

    markers.py    what each marker means for a translation
    labels.py     the codes of books, and the numbers of chapters and verses
    prose.py      reading and spelling the text between markers
    parser.py     from markers to passages: verses, headings and the texts of notes
    document.py   a book to translate

The grammar comes from `usfmtc`, the library of USFM's own committee. Its tree is not used, because it has no positions
to write a translation back to, and it loses the rest of a verse after a stray `|`.
"""
