"""Everything that learns, and its evaluation."""
