# Every message has one key, and so one partition and one consumer. Four that each do half of the rate are no help.
# To adapt it, give the load the keys that your producers use.
name: hot-key

params: {rate: 400/s}
variants:
  broken: {rate: 100/s}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/queue/worker.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/worker, env: {DB_POOL_SIZE: "1", MAX_RATE: "${rate}"}}

kafka: {throwaway: {orders: 8}}
load:
  orders:
    kafka: {topic: orders, key: customer-1}
    rate: [{hold: 200/s, for: 15s}]
checks:
  - kafka_lag: {group: workers, topic: orders, max: 8s}
