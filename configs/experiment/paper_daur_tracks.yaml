# @package _global_
# The DS-STCAGCN paper on LSS-DAUR, split by track as its text says
defaults:
  - paper_recipe
  - override /data: lss_daur
data:
  centre: middle
  keep_duplicates: true
  class_strides_in_test: true
  class_strides:
    {Passenger ship: 10, Speedboat: 5, Helicopter: 3, Rotary drone: 5, Bird: 10, Fixed-wing UAV: 5}
  published_windows:
    {Passenger ship: 246, Speedboat: 231, Helicopter: 217, Rotary drone: 250, Bird: 237, Fixed-wing UAV: 292}
split: {by: recording, test: 0.2, validation: 0, seed: 42}
trainer:
  watch_test: true
