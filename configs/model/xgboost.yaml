# @package _global_
# Baseline: boosted trees on handcrafted features
model:
  _target_: radarrec.models.BoostedTrees
scaling:
  doppler: magnitude
