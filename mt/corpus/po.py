from mt.corpus.memories import po_pairs as po_pairs
