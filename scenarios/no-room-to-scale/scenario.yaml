# A quota leaves room for today's pods, but not for those that the HPA asks for.
# To adapt it, deploy your own ResourceQuota, or run on your own cluster, whose nodes may be full.
name: no-room-to-scale

params: {pods: 14}
variants:
  broken: {pods: 7}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web, ../shop/extras/request-autoscaler.yaml, quota.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 2}, env: {WARM_UP: 0s}}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 10/s, for: 3s}, {hold: 80/s, for: 25s}]
checks:
  - scales_out: {workload: orchestrator, within: 20s}
