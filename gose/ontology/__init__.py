"""Ontologies: axioms, their normal forms, and the Gene Ontology."""
