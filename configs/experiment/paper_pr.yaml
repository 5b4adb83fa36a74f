# @package _global_
# The DS-STCAGCN paper on LSS-PR; add split.by=window for what its counts suggest
defaults:
  - paper_recipe
  - override /data: lss_pr
data:
  keep_duplicates: true
  published_windows: {Passenger ship: 244, Speedboat: 121, Rotary drone: 78, Helicopter: 178}
split: {by: recording, test: 0.2, validation: 0, seed: 42}
trainer:
  watch_test: true
