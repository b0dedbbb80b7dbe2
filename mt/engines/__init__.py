"""What runs a model on token ids: our own torch code, or CTranslate2."""
