# A transaction that stays open across a 4 s dependency call needs 40/s × 4 s = 160 connections, where 2 would do.
# To adapt it, give your database's url a role with pg_monitor, and slow your own dependency with a latency fault.
name: held-connection

params: {flawed: false, pool: 60}
variants:
  broken: {flawed: true}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - object: Deployment/orchestrator
    spec: {replicas: 4}
    env: {HOLD_TRANSACTION: "${flawed}", QUERY_TIME: 50ms, GATEWAY_TIMEOUT: 6s, CONCURRENCY: "100", WARM_UP: 0s}
  - {object: Deployment/model-gateway, env: {MODEL_LATENCY: 4s}}

databases:
  orders: {url: "postgres://monitor:monitor-secret@postgres/shop", server: postgres, reserved: 30}
load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod, timeout: 10s}
    rate: [{hold: 40/s, for: 12s}]
checks:
  - connection_hold: {database: orders, load: shoppers, max: 500ms}
