"""How records are stored in files: listing, splits, readers, writers, codecs and the committer."""
