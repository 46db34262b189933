"""The training report: one HTML file that needs nothing else."""

from hissgear_trainer.report.page import render_report

__all__ = ["render_report"]
