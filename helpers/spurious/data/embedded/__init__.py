"""The data that comes with the package. NOTICE has its credit and licence."""
