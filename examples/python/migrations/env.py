"""Runs Alembic's migrations against the database in DATABASE_URL."""

from alembic import context

from orders.database import get_engine
from orders.models import Base

with get_engine().connect() as connection:
    context.configure(connection=connection, target_metadata=Base.metadata)
    with context.begin_transaction():
        context.run_migrations()
