"""ESM2: from a sequence to one feature vector."""
