# With every pod in one zone, losing that zone is an outage. Spread over three, two thirds stay.
# To adapt it, name a zone of your own, and the endpoints that you need to carry the load.
name: zone-failure

params: {flawed: false}
variants:
  broken: {flawed: true}

cluster: {nodes: 3, zones: [a, b, c]}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 3}}
  - {object: StatefulSet/postgres, pod: {nodeSelector: {topology.kubernetes.io/zone: c}}}
  - {object: Deployment/model-gateway, pod: {nodeSelector: {topology.kubernetes.io/zone: c}}}
  - {object: Deployment/orchestrator, when: "${flawed}", pod: {nodeSelector: {topology.kubernetes.io/zone: a}}}
  - object: Deployment/orchestrator
    unless: "${flawed}"
    pod:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: orchestrator}}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 30/s, until: faults_done}]
faults:
  - {lose_zone: {zone: a}, at: 3s, for: 8s}
checks:
  - endpoints_ready: {service: orchestrator, at_least: 2}
  - recovers: {load: shoppers, from: lose_zone, within: 10s}
