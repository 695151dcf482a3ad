# A pod cannot use more than its limit, which is its request. A target of 95% acts only above 104.5%, so it never does.
# To adapt it, let your load rise as production's does, and hold the peak.
name: autoscaler-tolerance

params: {target: 25}
variants:
  broken: {target: 95}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web, ../shop/manifests/autoscaler.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - object: Deployment/orchestrator
    spec: {replicas: 2}
    env: {CPU_PER_REQUEST: 5ms, WARM_UP: 0s}
    container: {resources: {requests: {cpu: 100m}, limits: {cpu: 100m}}}
  - object: HorizontalPodAutoscaler/orchestrator
    spec:
      minReplicas: 2
      maxReplicas: 6
      metrics:
        - type: Resource
          resource:
            name: cpu
            target:
              type: Utilization
              averageUtilization: ${target}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 20/s, for: 22s}, {hold: 45/s, for: 18s}]
checks:
  - http_slo: {load: shoppers, p99: 900ms}
