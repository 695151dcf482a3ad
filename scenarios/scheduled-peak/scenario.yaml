# The peak comes at a known time, and pods take 10 s to warm up, so scaling on CPU is too late.
# To adapt it, give `at_least` the pods that the peak needs. This schedule is always on, so that it can be rehearsed.
name: scheduled-peak

params: {ahead: "6"}
variants:
  broken: {ahead: "2"}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web, scaled-object.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 2}, env: {WARM_UP: 10s, GATEWAY_TIMEOUT: 1s}}
  - {object: Deployment/model-gateway, env: {MODEL_LATENCY: 100ms}}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 10/s, for: 3s}, {hold: 120/s, for: 25s}]
checks:
  - endpoints_ready: {service: orchestrator, at_least: 5, from: 3s}
  - http_slo: {load: shoppers, p99: 2s}
