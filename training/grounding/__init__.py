"""Trains the three models of element selection: the tagger, the matcher and the ranker."""
