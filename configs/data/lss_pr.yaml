# @package _global_
# LSS-PR-1.0: measured passive-radar tracks of four classes
data:
  _target_: radarrec.datasets.lss_pr.load
  stride: 5
  # The layout inside the files, from the dataset's own guide. None is guessed: an unset one stops
  # with what your file holds.
  track_sign: null         # the value of Sign that marks tracks
  track_values: null       # [batch, range, azimuth, velocity 1, velocity 2]: places among the 13, from 0
  range_unit_m: null
  azimuth_unit_deg: null
  spectra: null            # the range-Doppler variable
  spectra_axes: null       # its order of time, range and Doppler, such as trd
  frame_time: null         # the variable with each frame's Unix time
  frame_time_unit_s: null
  first_cell_m: null       # the range of the first cell
  cell_m: null             # the step between cells
