# @package _global_
# Baseline: EfficientNetV2-S on the waterfall
model:
  _target_: radarrec.models.WaterfallNet
  backbone: tf_efficientnetv2_s
trainer:
  epochs: 20
  lr: 1.0e-3
