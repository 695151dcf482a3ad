"""Background tasks. Run them with `celery --app orders.worker worker`."""

from celery import Celery
from sqlalchemy import func, update
from sqlalchemy.exc import OperationalError

from orders.database import open_session
from orders.models import Order
from orders.settings import get_settings

app = Celery("orders", broker=get_settings().celery_broker_url)
app.conf.update(
    broker_connection_retry_on_startup=True,
    task_acks_late=True,
    task_ignore_result=True,
)


@app.task(autoretry_for=(OperationalError,), retry_backoff=True, max_retries=8)
def confirm_order(order_id: int) -> None:
    """Marks an order confirmed. Safe to repeat, as a task may be delivered twice."""
    with open_session() as session, session.begin():
        session.execute(
            update(Order)
            .where(Order.id == order_id, Order.confirmed_at.is_(None))
            .values(confirmed_at=func.now())
        )
