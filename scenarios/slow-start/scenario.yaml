# Liveness timings copied from a faster service hold on a quiet day. At the peak a dependency slows, start-up takes
# longer than they allow, and each new pod is killed before it is Ready. To adapt it, slow what your start-up calls.
name: slow-start

params: {flawed: false}
variants:
  broken: {flawed: true}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 3}, env: {WARM_UP: 0s, BOOT_CALLS: "24"}}
  - object: Deployment/orchestrator
    container: {lifecycle: null, livenessProbe: {periodSeconds: 2, failureThreshold: 3, timeoutSeconds: 2}}
  - object: Deployment/orchestrator
    unless: "${flawed}"
    container: {startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 1, failureThreshold: 60}}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 10/s, until: faults_done}]
faults:
  - {latency: {service: model-gateway, add: 500ms}, for: 20s}
  - {kill_pods: {workload: orchestrator, within: 30s}, at: 1s}
checks:
  - no_restarts: {workloads: orchestrator}
