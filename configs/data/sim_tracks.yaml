# @package _global_
# Simulated tracks of the six LSS-DAUR classes; needs no download
data:
  _target_: radarrec.datasets.sim_tracks.load
  stride: 5
scaling:
  gain: window
  bin_mps: 0.13454  # centres the target's line, as the reader of lss_daur does
