"""From labelled recordings to a validated, calibrated model file."""
