"""Choosing feature settings that suit a data set."""
