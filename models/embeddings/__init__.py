"""Geometric models of ontologies."""
