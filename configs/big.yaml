# The paper's big model, trained with mt's own recipe.
model:
  encoder_layers: 6
  decoder_layers: 6
  width: 1024
  heads: 16
  feed_forward: 4096
