# The limit fits (8 replicas + 2 surge) × 10 exactly, but pods that shut down slowly keep their connections too.
# To adapt it, set your real limit and reserve, and roll at your maximum replicas.
name: terminating-pods

params: {pool: 5}
variants:
  broken: {pool: 10}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 8}, env: {WARM_UP: 0s, DRAIN_TIME: 8s}}
  - {object: StatefulSet/postgres, container: {args: [-c, max_connections=130]}}

databases:
  orders: {url: "postgres://monitor:monitor-secret@postgres/shop", server: postgres, reserved: 30}
load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 30/s, until: faults_done}]
faults:
  - {rolling_deploy: {workloads: orchestrator, within: 90s}, at: 2s}
checks:
  - db_connections: {database: orders, headroom: 0%}
