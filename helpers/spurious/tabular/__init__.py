"""Read tables as people save them: users' own, and the lists that come with picture sets."""
