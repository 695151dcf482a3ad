# The test adds the shop's manifests and the faults.
name: soak
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 2}, env: {WARM_UP: 0s, CPU_PER_REQUEST: 0s}}
  - {object: HorizontalPodAutoscaler/orchestrator, spec: {minReplicas: 2, maxReplicas: 2}}
  - {object: Deployment/worker, spec: {replicas: 1}, env: {DB_POOL_SIZE: "1"}}
databases:
  orders:
    url: postgres://monitor:monitor-secret@postgres/shop
    admin_url: postgres://postgres:postgres-secret@postgres/shop
    canary_url: postgres://canary:canary-secret@postgres/shop
    server: postgres
kafka: {brokers: "kafka:9092"}
load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 20/s, until: faults_done}]
  orders: {kafka: {topic: orders}, rate: [{hold: 20/s, until: faults_done}]}
checks:
  - db_connections: {database: orders}
  - kafka_lag: {group: workers, topic: orders, max: 60s, completed: "select count(*) from orders"}
  - http_slo: {load: shoppers, p99: 5s, errors: 90%}
