# A nais Application may scale to 8 consumers, but its topic has 2 partitions, so 6 sit idle and the lag grows.
# To adapt it, deploy your own Application, and give its topic the partitions that it has in production.
name: nais-kafka-lag

params: {partitions: 8}
variants:
  broken: {partitions: 2}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, application.yaml]
images: {"shop:dev": {program: peakproof-shop}}

kafka: {throwaway: {orders: "${partitions}"}}
load:
  orders:
    kafka: {topic: orders}
    rate: [{hold: 260/s, for: 30s}]
checks:
  - pods_add_throughput: {workload: worker, group: workers, topic: orders}
  - kafka_lag: {group: workers, topic: orders, max: 25s}
