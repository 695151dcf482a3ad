FROM python:3.11-slim

ENV PYTHONUNBUFFERED=1
WORKDIR /app

COPY requirements.txt ./
RUN pip install --no-cache-dir -r requirements.txt

COPY alembic.ini gunicorn.conf.py ./
COPY migrations migrations
COPY orders orders

USER 10001
EXPOSE 8000
CMD ["gunicorn", "orders.api:app"]
