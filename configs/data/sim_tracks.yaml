# @package _global_
# Simulated tracks of the six LSS-DAUR classes; needs no download
data:
  _target_: radarrec.datasets.sim_tracks.load
  stride: 5
