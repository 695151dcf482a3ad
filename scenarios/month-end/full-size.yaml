# Month-end at 20 times the size: 480 pods and 2,500 requests a second. Run it with --fit.
name: month-end-full-size
description: The shop's month-end peak, with a throttled gateway, a deploy at full scale and a smaller database.

params: {pool: 5, readiness: /ready, drop_share: 0%}
variants:
  as-launched: {pool: 20, readiness: /ping}
  pool-10: {pool: 10}

deploy: [../shop/manifests]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 200}, container: {resources: {requests: {cpu: 10m}}}}
  - {object: HorizontalPodAutoscaler/orchestrator, spec: {minReplicas: 200, maxReplicas: 480}}
  - {object: Deployment/worker, spec: {replicas: 80}}
  - {object: Deployment/model-gateway, spec: {replicas: 40}}   # so that a model at 1/40 has a whole one
  - {object: StatefulSet/postgres, container: {args: [-c, max_connections=8000]}}
  - {object: StatefulSet/kafka, env: {KAFKA_CREATE_TOPICS: "orders:160"}}

databases:
  orders:
    url: postgres://monitor:monitor-secret@postgres/shop
    admin_url: postgres://postgres:postgres-secret@postgres/shop
    canary_url: postgres://canary:canary-secret@postgres/shop
    server: postgres
    reserved: 600
kafka: {brokers: "kafka:9092"}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 500/s, for: 5s}, {ramp_to: 2500/s, for: 10s}, {hold: 2500/s, until: faults_done}]
  orders:
    # Batches spare a small machine's broker. The second property keeps them spread over the partitions.
    kafka: {topic: orders, bytes: 300, properties: {linger.ms: 500, sticky.partitioning.linger.ms: 10}}
    rate: [{hold: 400/s, for: 20s}, {hold: 2000/s, until: faults_done}]
    bursts: [{at: 20s, messages: 400000, over: 5s}]

faults:
  - {throttle: {service: model-gateway, rate: 1000/s}, at: 25s, for: 15s}
  # Kubernetes makes or removes 20 pods a second, so replacing 560 takes over a minute.
  - {rolling_deploy: {workloads: [orchestrator, worker], within: 2m}, when: {replicas: {orchestrator: max}}}
  - {shrink_connections: {database: orders, to: 5000}, after: rolling_deploy, for: 10s}

checks:
  - db_connections: {database: orders, headroom: 5%}
  - probes_gate_traffic: {service: orchestrator}
  - kafka_lag: {group: workers, topic: orders, max: 20s, drains_within: 30s, completed: "select count(*) from orders"}
  - scales_out: {workload: orchestrator, within: 90s}
  - http_slo:
      load: shoppers
      p99: 500ms
      errors: 1%
      window: 10s
      during: {rolling_deploy: {p99: 2s, recovers_within: 3s}}
