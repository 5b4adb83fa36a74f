# @package _global_
# Simulated bistatic echoes of drones, birds and people; needs no download
data:
  _target_: radarrec.datasets.sim_bistatic.load
  window: 64
  stride: 32
scaling:
  gain: window
