"""The engines that run a model on token ids: our own torch code, and CTranslate2."""
