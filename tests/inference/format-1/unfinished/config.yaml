model:
  name: radarrec_net
  width: 1
  dropout: 0.2
data:
  name: tracks
  window: 8
  stride: 4
  class_strides: {}
  class_strides_in_test: false
  keep_duplicates: false
  published_windows: {}
  in_memory: true
split:
  by: auto
  folds: 1
  test: 0.2
  validation: 0.15
  seed: 42
scaling:
  doppler: magnitude
  gain: keep
  bin_mps: null
  kinematics: motion
noise:
  snr_db: null
  kind: receiver
  train: true
  seed: 0
augment:
  jitter: true
  shift: 0.05
  mirror: true
  gain_db: 0.0
  snr_db: null
  mask: 0.0
  mixup: 0.0
trainer:
  epochs: 4
  batch_size: 16
  lr: 0.003
  schedule: cosine
  weight_decay: 0.05
  label_smoothing: 0.1
  class_weights: false
  patience: null
  recompute_batchnorm: true
  precision: float32
  watch_test: false
seed: 0
init: null
device: cpu
out: null
resume: false
report: none
progress: false
tensorboard: false
checkpoint_s: 0.0
