# Workers scale on a cloud queue, for which a Redis list stands in. With too low a maximum, the backlog ages.
# To adapt it, point your workers at the stand-in. A backlog can also come from SQL or from Prometheus.
name: job-queue

params: {workers: 4}
variants:
  broken: {workers: 1}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web, jobs.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 2}, env: {QUEUE_URL: "redis://queue", WARM_UP: 0s}}

databases:
  orders: {url: "postgres://monitor:monitor-secret@postgres/shop", server: postgres, reserved: 30}
redis:
  queue: {throwaway: {}}
stand_ins:
  azure-servicebus: {redis_list: jobs, redis: queue}
load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 30/s, for: 20s}, {hold: 2/s, for: 25s}]
checks:
  - queue_backlog:
      backlog: {redis_list: jobs, redis: queue}
      oldest: {redis_list: jobs, redis: queue, time_at: /queued_at}
      max_age: 10s
  - scales_in: {workload: jobs, load: shoppers, within: 40s}
  - expression: {sql: "select count(*) from pg_locks where not granted", database: orders, max: 0}
