name: small
params: {password: "hunter2", limit: 1s}
databases:
  orders: {url: "postgres://monitor:${password}@postgres/shop", admin_url: "${secret:admin/url}"}
redis:
  cache: {throwaway: {maxmemory: 8mb, policy: allkeys-lru}}
abort_when: {errors: 50%, p99: 2s}
load:
  users:
    http: {url: "http://api/{{data.rate}}", data: {file: rows.csv}, body: "$${kept}"}
    rate: [{replay: {file: rates.csv}, for: 30s}]
checks:
  - http_slo: {load: users, p99: "${limit}"}
