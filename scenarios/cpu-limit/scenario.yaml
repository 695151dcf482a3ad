# Each pod needs about 150m of CPU at the peak, and its limit allows it 100m.
# To adapt it, send your peak to your own Service. The diagnosis needs no setting.
name: cpu-limit

params: {cpu: 500m}
variants:
  broken: {cpu: 100m}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - object: Deployment/orchestrator
    spec: {replicas: 2}
    env: {CPU_PER_REQUEST: 5ms, WARM_UP: 0s}
    container: {resources: {limits: {cpu: "${cpu}"}}}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 10/s, for: 5s}, {hold: 60/s, for: 12s}]
checks:
  - http_slo: {load: shoppers, p99: 500ms}
