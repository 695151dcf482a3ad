# A dependency fails over by DNS, but connections that never expire stay on the old address.
# To adapt it, call your dependency through an ExternalName Service, and name its standby.
name: gateway-failover

params: {lifetime: 2s, space: failover}
variants:
  broken: {lifetime: 1h, space: failover-broken}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web, services.yaml]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 2}, env: {GATEWAY_URL: "http://model/suggest", GATEWAY_CLIENT_LIFETIME: "${lifetime}"}}

namespace: ${space}
allow_hosts: ["standby.${space}.svc.cluster.local"]
load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 30/s, until: faults_done}]
faults:
  - {dns_failover: {service: model, to: "standby.${space}.svc.cluster.local"}, at: 3s, for: 12s}
checks:
  - calls_move: {from: model-gateway, during: dns_failover, within: 8s}
  - http_slo: {load: shoppers, p99: 2s}
