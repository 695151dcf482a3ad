# A pod is slow for its first 8 s. It should not report Ready until then.
# To adapt it, roll your own workload out at its peak.
name: cold-pods

params: {warm_up: 8s}
variants:
  broken: {warm_up: 0s}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - object: Deployment/orchestrator
    spec: {replicas: 2}
    env: {COLD_FOR: 8s, WARM_UP: "${warm_up}", CONCURRENCY: "100"}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 30/s, until: faults_done}]
faults:
  - {rolling_deploy: {workloads: [orchestrator]}, at: 15s}
checks:
  - http_slo: {load: shoppers, p99: 500ms}
