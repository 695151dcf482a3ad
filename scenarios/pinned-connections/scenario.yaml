# A front tier keeps its connections for ever, so the pods that the HPA adds get nothing.
# To adapt it, load your front tier, and have it pass on the header that names the pod behind it.
name: pinned-connections

params: {lifetime: 300ms}
variants:
  broken: {lifetime: 1h}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web, ../shop/extras/request-autoscaler.yaml, ../shop/extras/front.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 2}, env: {WARM_UP: 0s}}
  - {object: Deployment/front, env: {ORCHESTRATOR_CLIENT_LIFETIME: "${lifetime}"}}

load:
  shoppers:
    http: {url: "http://front/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 10/s, for: 5s}, {hold: 80/s, for: 30s}]
checks:
  - balanced: {service: orchestrator, load: shoppers, over_last: 10s}
