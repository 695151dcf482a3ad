# A readiness probe that calls a shared dependency takes every pod out of the Service when that dependency throttles,
# although each could answer from a fallback. To adapt it, throttle what your probe touches.
name: readiness-on-gateway

params: {readiness: /ready}
variants:
  broken: {readiness: /ready/gateway}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 3}, env: {WARM_UP: 0s}}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 30/s, until: faults_done}]
faults:
  - {throttle: {service: model-gateway, rate: 0/s}, at: 3s, for: 8s}
checks:
  - endpoints_ready: {service: orchestrator}
  - http_slo: {load: shoppers, p99: 2s}
