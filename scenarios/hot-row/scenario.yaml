# Every request updates the same row for 30 ms, so all pods together serve 33 a second.
# To adapt it, give your database's url a role with pg_monitor, and send requests that write.
name: hot-row

params: {rows: 100, pool: 10}
variants:
  broken: {rows: 1}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - object: Deployment/orchestrator
    spec: {replicas: 2}
    env: {ROWS_UPDATED: "${rows}", QUERY_TIME: 30ms, CONCURRENCY: "100", WARM_UP: 0s}

databases:
  orders: {url: "postgres://monitor:monitor-secret@postgres/shop", server: postgres, reserved: 30}
load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 10/s, for: 5s}, {hold: 60/s, for: 12s}]
checks:
  - http_slo: {load: shoppers, p99: 500ms}
