"""One connection pool for each process, opened on first use and so never shared across a fork."""

from functools import cache

from sqlalchemy import Engine, create_engine
from sqlalchemy.orm import Session

from orders.settings import get_settings


@cache
def get_engine() -> Engine:
    settings = get_settings()
    return create_engine(
        settings.database_url,
        pool_size=settings.db_pool_size,
        max_overflow=settings.db_max_overflow,
        pool_timeout=settings.db_pool_timeout_seconds,
        pool_pre_ping=True,
        connect_args={"connect_timeout": 3},
    )


def open_session() -> Session:
    return Session(get_engine(), expire_on_commit=False)
