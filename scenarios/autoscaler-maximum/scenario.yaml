# A pod serves 20 requests a second. The peak needs five or more, and the HPA may have three.
# To adapt it, let your load rise as production's does, and hold the peak.
name: autoscaler-maximum

params: {most: 10}
variants:
  broken: {most: 3}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web, ../shop/manifests/autoscaler.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - object: Deployment/orchestrator
    spec: {replicas: 2}
    env: {CONCURRENCY: "2", CPU_PER_REQUEST: 3ms, WARM_UP: 0s}
  - {object: Deployment/model-gateway, env: {MODEL_LATENCY: 100ms}}
  - object: HorizontalPodAutoscaler/orchestrator
    spec:
      minReplicas: 2
      maxReplicas: ${most}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 20/s, for: 25s}, {hold: 80/s, for: 12s}]
checks:
  - http_slo: {load: shoppers, p99: 900ms}
