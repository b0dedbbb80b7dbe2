"""The Transformer of "Attention Is All You Need" (Vaswani et al., 2017), and nothing else.

    Figure 1   transformer.py   Transformer
    3.1        layers.py        Encoder, Decoder and their layers
    3.2        attention.py     ScaledDotProductAttention, MultiHeadAttention and its uses
    3.2.3      masks.py         who may attend to whom
    3.3        feed_forward.py  FeedForward
    3.4        embeddings.py    Embeddings, and the logits of the softmax
    3.5        positions.py     PositionalEncoding

Shapes are given in brackets. `rows` is the size of the batch, and d_k = d_model / heads.
"""
