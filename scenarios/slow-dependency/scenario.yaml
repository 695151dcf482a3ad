# The dependency takes a second. With a short time-out the shop falls back, and with a long one its users wait.
# To adapt it, deploy what your service calls beside it, or slow that with a latency fault.
name: slow-dependency

params: {timeout: 150ms}
variants:
  broken: {timeout: 5s}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - object: Deployment/orchestrator
    spec: {replicas: 2}
    env: {GATEWAY_TIMEOUT: "${timeout}", CONCURRENCY: "100", WARM_UP: 0s}
  - {object: Deployment/model-gateway, env: {MODEL_LATENCY: 1s}}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 20/s, for: 12s}]
checks:
  - http_slo: {load: shoppers, p99: 500ms}
