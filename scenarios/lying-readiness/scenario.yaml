# A readiness probe that passes at once sends traffic to pods that fail it for 10 s.
# To adapt it, roll your own workload. Without a pod_header, the check samples the new pods directly.
name: lying-readiness

params: {readiness: /ready}
variants:
  broken: {readiness: /ping}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 3}, env: {WARM_UP: 10s}}
  - {object: Deployment/orchestrator, spec: {strategy: {rollingUpdate: {maxSurge: 100%}}}}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 60/s, until: faults_done}]
faults:
  - {rolling_deploy: {workloads: orchestrator, within: 90s}, at: 10s}
checks:
  - probes_gate_traffic: {service: orchestrator}
