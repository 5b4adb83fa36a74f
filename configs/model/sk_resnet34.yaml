# @package _global_
# Spectral kurtosis image, embedding and ResNet34
model:
  _target_: radarrec.models.SKResNet
scaling:
  doppler: magnitude
trainer:
  epochs: 20
  batch_size: 64
  lr: 1.0e-3
