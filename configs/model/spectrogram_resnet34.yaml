# @package _global_
# Baseline: ResNet34 on the spectrogram
model:
  _target_: radarrec.models.WaterfallNet
  backbone: resnet34
trainer:
  epochs: 20
  batch_size: 64
  lr: 1.0e-3
