# The autoscaler multiplies pods, pods multiply the pool, and someone deploys at the peak.
# PostgreSQL allows 400 connections and 30 are held back.
name: month-end
description: The shop's month-end peak, with a throttled dependency, a deploy at full scale and a smaller database.

params: {pool: 5, readiness: /ready, drop_share: 0%}   # ${pool} here and in the manifests; --set overrides
variants:
  as-launched: {pool: 20, readiness: /ping}
  pool-10: {pool: 10}                                  # fits by the usual formula, which forgets terminating pods

deploy: [../shop/manifests]
images: {"shop:dev": {program: peakproof-shop}}
patches: [{object: Deployment/orchestrator, container: {resources: {requests: {cpu: 10m}}}}]

databases:
  orders:
    url: postgres://monitor:monitor-secret@postgres/shop
    admin_url: postgres://postgres:postgres-secret@postgres/shop
    canary_url: postgres://canary:canary-secret@postgres/shop
    server: postgres
    reserved: 30
kafka: {brokers: "kafka:9092"}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 25/s, for: 5s}, {ramp_to: 125/s, for: 10s}, {hold: 125/s, until: faults_done}]
  orders:
    # Batches spare a small machine's broker. The second property keeps them spread over the partitions.
    kafka: {topic: orders, bytes: 300, properties: {linger.ms: 500, sticky.partitioning.linger.ms: 10}}
    rate: [{hold: 20/s, for: 20s}, {hold: 100/s, until: faults_done}]   # the workers are rolled under load
    bursts: [{at: 20s, messages: 20000, over: 5s}]

faults:
  - {throttle: {service: model-gateway, rate: 50/s}, at: 25s, for: 15s}   # the shop must degrade, not fail
  - {rolling_deploy: {workloads: [orchestrator, worker], within: 60s}, when: {replicas: {orchestrator: max}}}
  - {shrink_connections: {database: orders, to: 250}, after: rolling_deploy, for: 10s}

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
      during: {rolling_deploy: {p99: 2s, recovers_within: 3s}}             # starting 28 pods fills a small machine
