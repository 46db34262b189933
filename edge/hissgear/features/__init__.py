"""From a window of samples to the numbers that a model judges."""
