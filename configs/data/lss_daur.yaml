# @package _global_
# LSS-DAUR-1.0: measured L-band tracks of six classes
data:
  _target_: radarrec.datasets.lss_daur.load
  stride: 5
