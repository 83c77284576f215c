"""The package behind the book on spurious correlations.

Import the part you need: ``theory``, ``metrics``, ``data``, ``forecast``, ``learn``, ``runs``,
``audit`` or ``figures``. Nothing is imported here, so that the light parts stay quick to load.
"""

__version__ = "0.1.0"
