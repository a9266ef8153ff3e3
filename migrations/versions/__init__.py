"""One module for each revision of the schema. Revisions count up from 0001."""
