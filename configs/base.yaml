# The paper's base model, trained with mt's own recipe.
model:
  encoder_layers: 6
  decoder_layers: 6
  width: 512
  heads: 8
  feed_forward: 2048
