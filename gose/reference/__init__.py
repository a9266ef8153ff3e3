"""Reference packs: annotated proteins, searched with DIAMOND."""
