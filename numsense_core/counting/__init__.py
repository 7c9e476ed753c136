"""Classifiers trained to count, and the tests of Wu, Zhang & Du."""
