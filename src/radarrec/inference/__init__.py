"""Trained recognizers: scoring, storage, streaming and export."""
