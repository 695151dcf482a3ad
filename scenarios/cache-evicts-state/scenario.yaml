# Shoppers' carts share an allkeys-lru Redis with the page cache, which pushes them out.
# To adapt it, give the pattern of the keys that must survive.
name: cache-evicts-state

params: {pages: cache, policy: noeviction}
variants:
  broken: {pages: state, policy: allkeys-lru}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 2}, env: {STATE_URL: "redis://state", CACHE_URL: "redis://${pages}"}}

redis:
  state: {throwaway: {maxmemory: 12mb, policy: "${policy}"}}
  cache: {throwaway: {maxmemory: 12mb, policy: allkeys-lru}}
load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 50/s, for: 10s}]
checks:
  - cache_state: {redis: state, keys: "cart:*"}
