# Each scaling step pauses the whole consumer group, which grows the lag, which causes the next step.
# To adapt it, send your peak to your own consumers, and go on for longer than the stabilization window.
name: rebalance-storm

params: {window: 50, assignment: cooperative-sticky}
variants:
  broken: {window: 0, assignment: range}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/queue/worker.yaml, ../shop/extras/lag-autoscaler.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/worker, spec: {replicas: 2}, env: {DB_POOL_SIZE: "1", MAX_RATE: 100/s, RELOAD_TIME: 2s, KAFKA_ASSIGNMENT: "${assignment}"}}
  - object: HorizontalPodAutoscaler/worker
    spec:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: ${window}

kafka: {throwaway: {orders: 8}}
load:
  orders:
    kafka: {topic: orders}
    rate: [{hold: 300/s, for: 50s}, {hold: 2/s, for: 65s}]
checks:
  - scaling_settles: {workload: worker, group: workers, topic: orders}
