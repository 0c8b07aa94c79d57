"""Alembic's entry point. `Catalog` hands it an open connection."""

from alembic import context

given = context.config.attributes
context.configure(connection=given["connection"], version_table=given["table"], render_as_batch=True)
context.run_migrations()
