"""gettext catalogs: PO and POT files.

`catalog` parses a catalog, and reads its units for training. `document` fills its empty entries.
"""
