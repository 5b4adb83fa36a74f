"""The trainer, scoring, and the run folder."""
