# The last four variants never see the target's echo, so what they score above chance is leakage,
# or a habit of where and when each class was recorded.
title: How much of a score is leakage
variants:
  by_group: {split.by: group}
  by_recording: {split.by: recording}
  by_window: {split.by: window}
  position_by_group: {model: xgboost, model.sees: position, scaling.kinematics: feature, split.by: group}
  position_by_window: {model: xgboost, model.sees: position, scaling.kinematics: feature, split.by: window}
  background_by_group: {model: xgboost, model.sees: background, scaling.gain: keep, split.by: group}
  background_by_window: {model: xgboost, model.sees: background, scaling.gain: keep, split.by: window}
