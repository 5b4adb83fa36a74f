# @package _global_
# Baseline: ConvNeXt-Tiny on the waterfall
model:
  _target_: radarrec.models.WaterfallNet
  backbone: convnext_tiny
trainer:
  epochs: 20
  lr: 3.0e-4
