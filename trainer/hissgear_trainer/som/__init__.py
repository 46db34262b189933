"""Kohonen's self-organising map, as a classifier."""

from hissgear_trainer.som import converter as converter  # Importing it registers it.
from hissgear_trainer.som.estimator import SelfOrganizingMap

__all__ = ["SelfOrganizingMap"]
