"""MarianMT and CTranslate2, in and out."""
