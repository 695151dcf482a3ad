# Redis with no maxmemory grows until the kernel kills it at its container's limit.
# To adapt it, send a load with as many distinct keys as the peak has, for long enough to fill the cache.
name: cache-unbounded

params: {maxmemory: 12mb}
variants:
  broken: {maxmemory: "0"}

cluster: {hpa_sync_period: 2s, hpa_downscale_stabilization: 10s, metrics_resolution: 5s}
deploy: [../shop/manifests/base, ../shop/manifests/web]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - {object: Deployment/orchestrator, spec: {replicas: 2}, env: {CACHE_URL: "redis://cache", WARM_UP: 0s}}
  - {object: StatefulSet/cache, container: {resources: {limits: {memory: 48Mi}}}}

redis:
  cache: {throwaway: {maxmemory: "${maxmemory}", policy: allkeys-lru}}
load:
  shoppers:
    http: {url: "http://orchestrator/plan", connection_lifetime: 2s, pod_header: x-pod}
    rate: [{hold: 80/s, for: 15s}]
checks:
  - no_restarts: {workloads: cache}
  - redis_memory: {redis: cache}
