# examples/python behind its HPA, with a CPU limit that a high enough peak meets. The recorder builds the image.
name: python
params: {peak: 60/s, least: 1, most: 2, cpu_limit: 300m}
cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
images: {"registry.example.com/shop/orders:1.0.0": {archive: ../../build/backtest/orders.tar}}
deploy:
  - chart: ../../examples/python/chart
    release: orders
    set:
      autoscaling.minReplicas: ${least}
      autoscaling.maxReplicas: ${most}
      resources.limits.cpu: ${cpu_limit}
      config.webConcurrency: 1
databases: {postgres: {throwaway: {max_connections: 100}}}
redis: {redis: {throwaway: {}, database: 1}}
patches:
  - object: Secret/orders
    data: {CELERY_BROKER_URL: "redis://redis:6379/1", DATABASE_URL: "postgresql+psycopg://app:throwaway@postgres/app"}
load:
  orders:
    http: {url: "http://orders/orders?limit=100", connection_lifetime: 1s}
    rate: [{hold: 5/s, for: 5s}, {ramp_to: "${peak}", for: 20s}, {hold: "${peak}", for: 15s}]
checks:
  - http_slo: {load: orders, p99: 900ms}
