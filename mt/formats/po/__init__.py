"""gettext catalogs: PO and POT files."""
