# Workers rest at zero, and their cold start is longer than the first message may wait.
# To adapt it, deploy your own ScaledObject. Its polling interval counts towards the cold start.
name: scale-to-zero

params: {warm_up: 0s}
variants:
  broken: {warm_up: 20s}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/queue/worker.yaml, scaled-object.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/worker, spec: {replicas: 0}, env: {DB_POOL_SIZE: "1", WARM_UP: "${warm_up}"}}

kafka: {throwaway: {orders: 2}}
load:
  orders:
    kafka: {topic: orders}
    bursts: [{at: 1s, messages: 100, over: 1s}]
checks:
  - scales_from_zero: {workload: worker, group: workers, topic: orders, within: 15s, returns_within: 15s}
