"""The public data behind our data sets: where it lies, whether it is whole, how to get it."""
