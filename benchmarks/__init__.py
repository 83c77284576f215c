"""Our default path beside plain implementations of the same work. ``make bench`` runs it."""
