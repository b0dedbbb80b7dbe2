"""Models in CTranslate2's format."""
