format_version: 2
model:
  name: dsstcagcn
  temporal_attention: false
  graph: none
  tau: 3
  kinematics: true
  cross_attention: both
  dropout: 0.5
data:
  name: tracks
  window: 8
  stride: 4
  class_strides: {}
  class_strides_in_test: false
  keep_duplicates: false
  drop_empty: true
  published_windows: {}
  in_memory: true
split:
  by: auto
  folds: 1
  test: 0.2
  validation: 0.15
  train_share: 1.0
  unknown: null
  seed: 42
scaling:
  doppler: snr
  gain: keep
  bin_mps: null
  kinematics: course
noise:
  snr_db: null
  kind: receiver
  train: true
  seed: 0
augment:
  jitter: false
  shift: 0.0
  mirror: false
  gain_db: 0.0
  snr_db: null
  clutter: 0.0
  mask: 0.0
  mixup: 0.0
trainer:
  epochs: 4
  min_steps: 0
  batch_size: 16
  lr: 0.001
  schedule: cosine
  weight_decay: 0.5
  label_smoothing: 0.1
  class_weights: false
  patience: null
  recompute_batchnorm: true
  precision: float32
  watch_test: false
seed: 0
reject: false
false_alarm_rate: 0.01
init: null
device: cpu
threads: 1
out: /radar/run
resume: false
report: none
progress: false
tensorboard: false
checkpoint_s: 0.0
