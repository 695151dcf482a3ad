# An app that does not name its pods, on throwaway servers.
name: rollout
params: {readiness: /ready}
deploy: [api, {chart: chart}]
images: {"shop:dev": {program: peakproof-shop}}
databases: {plans: {throwaway: {init: {file: plans.sql}}}}
kafka: {throwaway: {events: 2}}
load:
  users:
    http: {url: "http://api/plan", headers: {x-token: "${secret:api/token}"}, connection_lifetime: 1s}
    rate: [{hold: 30/s, until: faults_done}]
  events: {kafka: {topic: events}, rate: [{hold: 10/s, for: 5s}]}
faults:
  - {throttle: {service: model, rate: 5/s}, at: 1s, for: 3s}
  - {rolling_deploy: {workloads: api}, after: throttle}
checks:
  - probes_gate_traffic: {service: api}
  - db_connections: {database: plans}
