# The HPA scales on the pods' own metrics, but without their `hpa` label no adapter offers them.
# To adapt it, annotate your pods prometheus.io/scrape, and label gauges hpa="value" and counters hpa="rate".
name: custom-metric

params: {label: hpa}
variants:
  broken: {label: kind}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web, autoscaler.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 2}, env: {METRIC_LABEL: "${label}", WARM_UP: 0s}}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 10/s, for: 3s}, {hold: 120/s, for: 25s}]
checks:
  - scales_out: {workload: orchestrator, within: 20s}
