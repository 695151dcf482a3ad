# One caller sends twice what the service can do, and everyone waits.
# To adapt it, tag each tenant's requests, and list those that must not suffer.
name: noisy-tenant

params: {tenant_rate: 15/s}
variants:
  broken: {tenant_rate: 1000000/s}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 2}, env: {TENANT_RATE: "${tenant_rate}", GATEWAY_TIMEOUT: 1s}}
  - {object: Deployment/model-gateway, env: {MODEL_LATENCY: 100ms}}

load:
  shoppers:
    http:
      url: http://orchestrator/plan
      mix:
        - {weight: 15, tag: importer, headers: {X-Tenant: importer}}
        - {weight: 1, tag: bakery, headers: {X-Tenant: bakery}}
    rate: [{hold: 160/s, for: 12s}]
checks:
  - tenant_slo: {load: shoppers, tenants: bakery, p90: 700ms, errors: 5%}
