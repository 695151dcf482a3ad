# 24 pods with pools of 20 want 480 of 370 connections. PgBouncer, in transaction mode, serves them all with 20.
# To adapt it, give your database a pooler_url: a stats user's login to the database `pgbouncer`.
name: pgbouncer

params: {pool: 20, server: "pgbouncer:6432"}
variants:
  broken: {server: postgres}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web, ../shop/extras/request-autoscaler.yaml, ../shop/extras/pgbouncer.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - object: Deployment/orchestrator
    env: {WARM_UP: 0s, DATABASE_URL: "postgres://shop:shop-secret@${server}/shop?sslmode=disable&gssencmode=disable"}
  - object: HorizontalPodAutoscaler/orchestrator
    spec:
      minReplicas: 10
      maxReplicas: 24
      metrics: [{type: Pods, pods: {metric: {name: requests_total}, target: {type: AverageValue, averageValue: "2"}}}]

databases:
  orders:
    url: postgres://monitor:monitor-secret@postgres/shop
    pooler_url: postgres://monitor:monitor-secret@pgbouncer:6432/pgbouncer
    server: postgres
    reserved: 30
load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 10/s, for: 3s}, {hold: 60/s, for: 35s}]
checks:
  - db_connections: {database: orders}
  - pooler_waits: {database: orders, max: 2s}
