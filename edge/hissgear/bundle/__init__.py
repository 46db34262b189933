"""Builds the offline bundle that installs hissgear on a field unit."""

from hissgear.errors import HissgearError


class BundleError(HissgearError):
    """A bundle cannot be built, or cannot be put on a card."""
