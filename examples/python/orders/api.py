"""The HTTP API. Run it with `gunicorn orders.api:app`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from typing import Annotated

from fastapi import FastAPI, HTTPException, Query, status
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select, text

from orders.database import get_engine, open_session
from orders.models import Order
from orders.worker import confirm_order


class NewOrder(BaseModel):
    sku: str = Field(min_length=1, max_length=64)
    quantity: int = Field(ge=1, le=1000)


class StoredOrder(NewOrder):
    model_config = ConfigDict(from_attributes=True)

    id: int
    created_at: datetime
    confirmed_at: datetime | None


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[None]:
    # A pod that cannot reach its database must not start listening, so that a bad release stalls.
    with open_session() as session:
        session.execute(text("SELECT 1"))
    yield
    get_engine().dispose()


app = FastAPI(title="Orders", lifespan=lifespan)


@app.get("/healthz", include_in_schema=False)
async def health() -> dict[str, str]:
    """Leaves the database out: its outage should neither restart nor unlist every pod at once."""
    return {"status": "ok"}


@app.post("/orders", status_code=status.HTTP_201_CREATED)
def create_order(new_order: NewOrder) -> StoredOrder:
    order = Order(sku=new_order.sku, quantity=new_order.quantity, confirmed_at=None)
    with open_session() as session, session.begin():
        session.add(order)
    confirm_order.delay(order.id)
    return StoredOrder.model_validate(order)


@app.get("/orders")
def list_orders(limit: Annotated[int, Query(ge=1, le=100)] = 20) -> list[StoredOrder]:
    with open_session() as session:
        newest = session.scalars(select(Order).order_by(Order.id.desc()).limit(limit))
        return [StoredOrder.model_validate(order) for order in newest]


@app.get("/orders/{order_id}")
def get_order(order_id: int) -> StoredOrder:
    with open_session() as session:
        order = session.get(Order, order_id)
    if order is None:
        raise HTTPException(status.HTTP_404_NOT_FOUND, "No such order")
    return StoredOrder.model_validate(order)
