"""A one-against-one support vector machine, trained by sequential minimal optimisation."""

from hissgear_trainer.svm import converter as converter  # Importing it registers it.
from hissgear_trainer.svm.estimator import SmoSVC
from hissgear_trainer.svm.search import Split, search_margins
from hissgear_trainer.svm.solver import ConvergenceError

__all__ = ["ConvergenceError", "SmoSVC", "Split", "search_margins"]
