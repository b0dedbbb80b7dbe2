"""From a corpus of token ids to the stream of batches that a model trains on."""
