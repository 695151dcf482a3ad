# A request waits 100 ms for the dependency, so a pod with two threads serves 20 a second and uses hardly any CPU.
# To adapt it, send your peak to your own Service. The diagnosis needs no setting.
name: few-threads

params: {threads: 20}
variants:
  broken: {threads: 2}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - object: Deployment/orchestrator
    spec: {replicas: 2}
    env: {CONCURRENCY: "${threads}", WARM_UP: 0s}
  - {object: Deployment/model-gateway, env: {MODEL_LATENCY: 100ms}}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 10/s, for: 5s}, {hold: 60/s, for: 12s}]
checks:
  - http_slo: {load: shoppers, p99: 500ms}
