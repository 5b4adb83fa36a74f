# @package _global_
# Baseline: a Transformer encoder on both streams
model:
  _target_: radarrec.models.EarlyFusionTransformer
trainer:
  lr: 1.0e-3
