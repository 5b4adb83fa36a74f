# @package _global_
# Real Doppler RAD-DAR: measured cars, drones and people
data:
  _target_: radarrec.datasets.rdrd.load
