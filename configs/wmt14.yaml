# WMT14 English-German, 4.5M pairs, with the base model. For hours on a GPU.
data:
  train: hf:wmt/wmt14:de-en
  source_lang: en
  target_lang: de
tokenizer:
  vocab_size: 32000
model:
  encoder_layers: 6
  decoder_layers: 6
  width: 512
  heads: 8
  feed_forward: 2048
training:
  steps: 100000
  batch_tokens: 25000
  dropout: 0.1
  rdrop: 0
