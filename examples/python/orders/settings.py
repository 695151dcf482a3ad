"""Configuration, read once from the environment."""

from functools import cache

from pydantic import Field
from pydantic_settings import BaseSettings


class Settings(BaseSettings):
    database_url: str = "postgresql+psycopg://orders@localhost/orders"
    db_pool_size: int = Field(default=3, ge=1)
    db_max_overflow: int = Field(default=2, ge=0)
    db_pool_timeout_seconds: float = Field(default=5, gt=0)
    celery_broker_url: str = "redis://localhost:6379/1"


@cache
def get_settings() -> Settings:
    return Settings()
