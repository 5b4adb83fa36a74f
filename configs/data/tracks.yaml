# @package _global_
# Your folder of NPZ or MAT tracks
data:
  _target_: radarrec.datasets.tracks.load
  stride: 5
