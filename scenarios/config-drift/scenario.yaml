# The pool's variable is set in staging and missing here, so the library's larger default applies at the peak.
# To adapt it, rehearse one environment's manifests, and name the other's under `production`.
name: config-drift

params: {flawed: false}
variants:
  broken: {flawed: true}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web, ../shop/manifests/autoscaler.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: StatefulSet/postgres, container: {args: [-c, max_connections=200]}}
  - {object: Deployment/orchestrator, when: "${flawed}", container: {env: null}}
  - {object: Deployment/orchestrator, env: {GATEWAY_URL: "http://model-gateway/suggest"}}

production:
  manifests: [../shop/manifests/base, ../shop/manifests/web, ../shop/manifests/autoscaler.yaml]
  differs_in: postgres
databases:
  orders: {url: "postgres://monitor:monitor-secret@postgres/shop", server: postgres, reserved: 30}
load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 10/s, for: 3s}, {hold: 250/s, for: 40s}]
checks:
  - db_connections: {database: orders}
