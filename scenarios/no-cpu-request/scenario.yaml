# One sidecar with no CPU request leaves the HPA unable to work out the pod's utilization at all.
# To adapt it, deploy your pods with the sidecars that are injected in production.
name: no-cpu-request

params: {flawed: false}
variants:
  broken: {flawed: true}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web, ../shop/manifests/autoscaler.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 2}, env: {WARM_UP: 0s}}
  - {object: HorizontalPodAutoscaler/orchestrator, spec: {minReplicas: 2, maxReplicas: 4}}
  - object: Deployment/orchestrator
    pod: {containers: [{name: sidecar, image: "shop:dev", args: [gateway], env: [{name: PORT, value: "8081"}]}]}
  - {object: Deployment/orchestrator, unless: "${flawed}", pod: {containers: [{name: sidecar, resources: {requests: {cpu: 5m}}}]}}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 10/s, for: 3s}, {hold: 80/s, for: 42s}]
checks:
  - scales_out: {workload: orchestrator, within: 40s}
