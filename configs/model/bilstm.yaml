# @package _global_
# Baseline: a bidirectional LSTM on both streams
model:
  _target_: radarrec.models.BiLSTM
trainer:
  lr: 1.0e-3
