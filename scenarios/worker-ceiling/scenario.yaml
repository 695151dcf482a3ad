# Workers that do 40 jobs a second each scale on lag, past a database that is safe for 400 writes a second.
# To adapt it, count the writes that your own workers make. The limit here allows 5% for the counting.
name: worker-ceiling

params: {workers: 10}
variants:
  broken: {workers: 16}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/queue/worker.yaml, ../shop/extras/lag-autoscaler.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/worker, spec: {replicas: 2}, env: {DB_POOL_SIZE: "1", MAX_RATE: 40/s}}
  - object: HorizontalPodAutoscaler/worker
    spec:
      maxReplicas: ${workers}

databases:
  orders: {url: "postgres://monitor:monitor-secret@postgres/shop", server: postgres, reserved: 30}
kafka: {throwaway: {orders: 16}}
load:
  orders:
    kafka: {topic: orders}
    rate: [{hold: 700/s, for: 35s}]
checks:
  - downstream_rate:
      workload: worker
      group: workers
      topic: orders
      completed: {sql: "select count(*) from orders", database: orders}
      max: 420/s
