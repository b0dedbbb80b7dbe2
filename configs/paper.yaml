# The base model, trained and decoded as in "Attention Is All You Need".
model:
  encoder_layers: 6
  decoder_layers: 6
  width: 512
  heads: 8
  feed_forward: 2048
tokenizer:
  vocab_size: 37000
training:
  steps: 100000
  batch_tokens: 25000
  optimizer: adamw
  weight_decay: 0
  schedule: inverse_sqrt
  warmup_steps: 4000
  learning_rate: 0.0007 # the peak of the paper's schedule: (512 * 4000)^-0.5
  dropout: 0.1
  label_smoothing: 0.1
  rdrop: 0
  sampled_pieces: 0
  clip_norm: 0
  short_text: 0
  copying: 0
  joining: 0
  subword_sampling: 0
  both_directions: 0
  match_styles: false
decoding:
  beam: 4
  length_penalty: 0.6
  length_norm: gnmt
