# @package _global_
# Doppler and kinematic streams, cross-attention and a graph over frames
model:
  _target_: radarrec.models.DSSTCAGCN
