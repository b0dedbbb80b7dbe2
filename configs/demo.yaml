# What `mt demo` trains on the synthetic sample.
model:
  encoder_layers: 2
  decoder_layers: 2
  width: 128
  heads: 4
  feed_forward: 256
training:
  epochs: 8
  batch_tokens: 1024
  dropout: 0.05
  rdrop: 0
  subword_sampling: 0
  both_directions: 0
  short_text: 0
  copying: 0
  joining: 0
