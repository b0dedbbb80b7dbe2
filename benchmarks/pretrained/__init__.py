"""Measurements of fine-tuning and translating with pretrained models, against `transformers`."""
