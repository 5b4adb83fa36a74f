"""Recordings, and the way from them to batches: windows, splits, scaling and augmentation."""
