# @package _global_
# The same, split by window as the paper's counts suggest (leaky)
defaults:
  - paper_daur_tracks
split:
  by: window
