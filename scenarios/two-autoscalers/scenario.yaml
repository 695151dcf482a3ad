# A KEDA ScaledObject was added and the old HPA stayed. Kubernetes then lets neither act.
# To adapt it, deploy every autoscaling object that production has.
name: two-autoscalers

params: {flawed: false}
variants:
  broken: {flawed: true}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web, ../shop/extras/request-autoscaler.yaml, scaled-object.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 2}, env: {WARM_UP: 0s}}
  - {object: ScaledObject/orchestrator, unless: "${flawed}", remove: true}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 10/s, for: 3s}, {hold: 80/s, for: 25s}]
checks:
  - scales_out: {workload: orchestrator, within: 20s}
