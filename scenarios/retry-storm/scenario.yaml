# Immediate, unbounded retries answer a throttle by multiplying the calls that caused it.
# To adapt it, throttle your own dependency after a few calm seconds, which give the usual calls for each request.
name: retry-storm

params: {retries: "1", backoff: 100ms}
variants:
  broken: {retries: "1000000", backoff: 0s}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 2}, env: {GATEWAY_RETRIES: "${retries}", GATEWAY_BACKOFF: "${backoff}", GATEWAY_TIMEOUT: 100ms}}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 10/s, until: faults_done}]
faults:
  - {throttle: {service: model-gateway, rate: 1/s}, at: 4s, for: 5s}
checks:
  - retry_amplification: {service: model-gateway, load: shoppers, max: 3}
  - recovers: {load: shoppers, from: throttle, within: 4s, slower_than: 1s}
