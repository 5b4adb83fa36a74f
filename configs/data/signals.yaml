# @package _global_
# Your folder of WAV, MAT, NPY, NPZ, CSV or SigMF signals
data:
  _target_: radarrec.datasets.signals.load
  window: 64
  stride: 32
scaling:
  gain: window
