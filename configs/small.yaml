# 7.4M parameters and the embeddings. For up to a few hundred thousand pairs on a GPU.
model:
  encoder_layers: 4
  decoder_layers: 4
  width: 256
  heads: 4
  feed_forward: 1024
