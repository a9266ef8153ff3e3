"""Alembic runs this, on the connection that `upgrade` hands it."""

from alembic import context

from gose.jobs.tables import metadata

context.configure(context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
with context.begin_transaction():
    context.run_migrations()
