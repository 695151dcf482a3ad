"""Gunicorn's settings. It takes the number of workers from WEB_CONCURRENCY."""

bind = "0.0.0.0:8000"
worker_class = "uvicorn_worker.UvicornWorker"
graceful_timeout = 20
# Longer than the ingress controller's 60 s, so that it is always the one to close an idle connection.
keepalive = 75
