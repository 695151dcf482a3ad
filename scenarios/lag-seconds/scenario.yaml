# An AverageValue of 5 on the lag in seconds reads as "scale above 5 s". With 4 replicas it scales above 22 s.
# To adapt it, deploy your own HPA, and send more than its minimum can handle.
name: lag-seconds

params: {flawed: false}
variants:
  broken: {flawed: true}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/queue/worker.yaml, autoscaler.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/worker, spec: {replicas: 4}, env: {DB_POOL_SIZE: "1", MAX_RATE: 20/s}}
  - object: HorizontalPodAutoscaler/worker
    when: "${flawed}"
    spec:
      metrics:
        - type: External
          external:
            metric: {name: kafka_consumergroup_group_max_lag_seconds, selector: {matchLabels: {group: workers, topic: orders}}}
            target: {type: AverageValue, averageValue: "5"}

kafka: {throwaway: {orders: 8}}
load:
  orders:
    kafka: {topic: orders}
    rate: [{hold: 130/s, for: 27s}]
checks:
  - scales_out: {workload: worker, within: 25s, to: 6}
