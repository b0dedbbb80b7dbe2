"""Translating files and folders, for both `mt translate` and `mt serve`.

    service.py   a translator with its direction, options, glossary and memory
    summary.py   the counts and warnings at the end, and the table of translations to check
    report.py    the words for those counts
    job.py       from files on disk to files on disk: the checks, and the guard against overwriting
    folders.py   which files of a folder are translated

`mt/formats/documents.py` chooses a file's format and parses it.
"""
