# A new HTTP client for each call opens a connection and fetches a token each time, and at a high rate runs out of ports.
# To adapt it, name the Service that you call, and the one that gives out its tokens.
name: client-per-request

params: {lifetime: 1h}
variants:
  broken: {lifetime: 0s}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web, identity.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - object: Deployment/orchestrator
    spec: {replicas: 2}
    env: {GATEWAY_CLIENT_LIFETIME: "${lifetime}", GATEWAY_LOGIN_URL: "http://identity/ping", WARM_UP: 0s}

load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 60/s, for: 8s}]
checks:
  - connection_reuse: {service: model-gateway, credentials: identity}
