# Multi30k English-German image captions, for a few minutes on a GPU.
data:
  train: hf:bentrevett/multi30k
  source_lang: en
  target_lang: de
tokenizer:
  vocab_size: 8000
model:
  encoder_layers: 4
  decoder_layers: 4
  width: 256
  heads: 4
  feed_forward: 1024
training:
  epochs: 60
  batch_tokens: 4096
  learning_rate: 0.003
  weight_decay: 0.2
  dropout: 0.3
  rdrop: 2.5
