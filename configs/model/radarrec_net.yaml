# @package _global_
# Our recommendation for a new dataset: convolutions along Doppler, with augmentation
model:
  _target_: radarrec.models.RadarrecNet
scaling:
  doppler: magnitude
  kinematics: motion
augment:
  jitter: true
  shift: 0.05
  mirror: true
  clutter: 0.25
trainer:
  epochs: 60
  lr: 3.0e-3
  weight_decay: 0.05
