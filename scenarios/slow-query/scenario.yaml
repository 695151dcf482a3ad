# One query takes longer than a whole request may.
# To adapt it, give your database's url a role with pg_monitor, and as many rows as production has.
name: slow-query

params: {query: 20ms, pool: 20}
variants:
  broken: {query: 700ms}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - object: Deployment/orchestrator
    spec: {replicas: 2}
    env: {QUERY_TIME: "${query}", CONCURRENCY: "100", WARM_UP: 0s}

databases:
  orders: {url: "postgres://monitor:monitor-secret@postgres/shop", server: postgres, reserved: 30}
load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 20/s, for: 12s}]
checks:
  - http_slo: {load: shoppers, p99: 500ms}
