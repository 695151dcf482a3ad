# A liveness probe that queries the database turns one slow database into a restart of every pod.
# To adapt it, add latency to whatever your probe touches.
name: liveness-on-database

params: {liveness: /healthz}
variants:
  broken: {liveness: /healthz/database}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 3}, env: {WARM_UP: 0s}}
  - object: Deployment/orchestrator
    container:
      startupProbe: {httpGet: {path: /ready, port: http}, periodSeconds: 1, failureThreshold: 120}
      livenessProbe: {httpGet: {path: "${liveness}"}, periodSeconds: 2, timeoutSeconds: 1, failureThreshold: 3}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 4/s, until: faults_done}]
faults:
  - {latency: {service: postgres, add: 1500ms}, at: 3s, for: 12s}
checks:
  - no_restarts: {workloads: orchestrator}
  - recovers: {load: shoppers, from: latency, within: 6s, slower_than: 1s}
