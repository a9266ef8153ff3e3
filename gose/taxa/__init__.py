"""Organisms: NCBI's lineages, and the GO classes that each lineage cannot have."""
