"""Answers a question about a whole image: several scorers, and the fusion of their scores."""
