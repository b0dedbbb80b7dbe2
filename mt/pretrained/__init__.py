"""The architectures that `transformers` runs for us: the T5 family, NLLB and M2M-100, mBART, and unusual MarianMT.

    config.py     the families, and the sizes that planning needs
    network.py    a model of `transformers` behind the interface of our own Transformer
    attention.py  the attention function that such a model calls, which lets our search keep the cache
    adapters.py   the parts that fine-tuning adds: LoRA, and changes to some rows of the embeddings

`transformers` and `peft` take seconds to import, so they are imported only where a model is built.
"""
