# @package _global_
# Baseline: Swin-S with CBAM on the waterfall
model:
  _target_: radarrec.models.WaterfallNet
  backbone: swin_small_patch4_window7_224
  cbam: true
trainer:
  epochs: 20
  lr: 1.0e-4
