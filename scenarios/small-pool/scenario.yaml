# A query takes 100 ms, so a pool of two serves 20 requests a second, while the database has room to spare.
# To adapt it, give your database's url a role with pg_monitor.
name: small-pool

params: {pool: 10}
variants:
  broken: {pool: 2}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - object: Deployment/orchestrator
    spec: {replicas: 2}
    env: {QUERY_TIME: 100ms, CONCURRENCY: "100", WARM_UP: 0s}

databases:
  orders: {url: "postgres://monitor:monitor-secret@postgres/shop", server: postgres, reserved: 30}
load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 10/s, for: 5s}, {hold: 60/s, for: 12s}]
checks:
  - http_slo: {load: shoppers, p99: 500ms}
