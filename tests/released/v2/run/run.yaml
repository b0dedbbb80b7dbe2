data:
  train:
  - corpus
  valid: null
  test: null
  source_lang: en
  target_lang: de
  two_way: true
  mono: []
  weights: []
  encoding: null
  columns: null
cleaning:
  empty: true
  duplicates: true
  copies: true
  too_long: true
  ratio: true
  overlap: true
tokenizer:
  vocab_size: 800
model:
  encoder_layers: 1
  decoder_layers: 1
  width: 16
  heads: 4
  feed_forward: 32
  norm: post
  positions: sinusoidal
  window: null
  max_length: 64
training:
  epochs: null
  steps: 250
  minutes: null
  seed: 1
  init_from: null
  teacher: null
  batch_tokens: 256
  accumulate: null
  optimizer: muon
  learning_rate: 0.03
  embedding_rate: 2.0
  schedule: linear
  warmup_steps: null
  weight_decay: 0.1
  dropout: 0.0
  label_smoothing: 0.1
  rdrop: 0.0
  sampled_pieces: 0
  clip_norm: 1.0
  average: 0.1
  stand_ins: 0.05
  copying: 0.65
  joining: 0.2
  subword_sampling: 0.0
  both_directions: 0
  validate_every: 150
  validations: null
  valid_pairs: 5
  tuning_pairs: 4
  synthetic_pairs: 0
  patience: null
  save_every: null
  precision: auto
  cuda_graphs: true
  compile: null
  tensorboard: false
decoding:
  beam: 5
  length_penalty: 1.0
  length_norm: power
  mbr: false
  mbr_samples: 32
