"""Labelled recordings, from class folders and manifests."""

from hissgear_trainer.datasets.entry import Dataset, DatasetError, Entry
from hissgear_trainer.datasets.loading import load_dataset

__all__ = ["Dataset", "DatasetError", "Entry", "load_dataset"]
