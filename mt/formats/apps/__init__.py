"""The files in which apps keep their texts by key.

`android`, `apple` and `json` each read one format into `Messages`. `keyed` defines that class, and makes a document of
it with the plural forms of the target language.
"""
