# The Service keeps each client on one pod, and all requests come from one address, as they do behind a proxy.
# To adapt it, send your peak to your own Service. The diagnosis needs no setting.
name: sticky-sessions

params: {affinity: None}
variants:
  broken: {affinity: ClientIP}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - object: Deployment/orchestrator
    spec: {replicas: 4}
    env: {WARM_UP: 0s}
  - {object: Deployment/model-gateway, env: {MODEL_LATENCY: 100ms}}
  - {object: Service/orchestrator, spec: {sessionAffinity: "${affinity}"}}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 10/s, for: 5s}, {hold: 60/s, for: 12s}]
checks:
  - http_slo: {load: shoppers, p99: 700ms}
