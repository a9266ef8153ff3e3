"""Ontologies: GO's classes, and the axioms, reasoner and graphs of any other."""
