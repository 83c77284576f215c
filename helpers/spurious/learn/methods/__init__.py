"""One file for each training objective."""
