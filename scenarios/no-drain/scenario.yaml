# A pod that exits on SIGTERM drops its open requests, and those that arrive until kube-proxy has caught up.
# To adapt it, roll or evict your own workload under a load whose requests take a while.
name: no-drain

params: {flawed: false}
variants:
  broken: {flawed: true}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 3}, env: {WARM_UP: 0s, CONCURRENCY: "16", GATEWAY_TIMEOUT: 1s}}
  - {object: Deployment/model-gateway, env: {MODEL_LATENCY: 200ms}}
  - {object: Deployment/orchestrator, when: "${flawed}", env: {DRAIN_TIME: 0s}, container: {lifecycle: null}}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 60/s, until: faults_done}]
faults:
  - {rolling_deploy: {workloads: orchestrator, within: 90s}, at: 2s}
checks:
  - drains_cleanly: {service: orchestrator, load: shoppers}
  - http_slo: {load: shoppers, p99: 2s}
