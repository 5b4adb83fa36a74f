"""One module for each dataset, and the file readers that they share."""
