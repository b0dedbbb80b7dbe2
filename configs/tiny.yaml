# 1.3M parameters and the embeddings. The best size for minutes on a CPU.
# With fewer layers, a model learns less in the same time.
model:
  encoder_layers: 4
  decoder_layers: 4
  width: 128
  heads: 4
  feed_forward: 256
