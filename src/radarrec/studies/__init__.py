"""Studies: variants of a run, on shared folds and seeds, compared with statistics over groups."""
