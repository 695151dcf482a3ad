# An example of each key of a scenario, by its path or by a name with `at`. Each is a part of a scenario, which a test
# validates. After a change, run `./dev explain --write docs/reference`.

name:
  example: |
    name: checkout-peak

description:
  example: |
    description: Black Friday, with a deploy at the peak.

params:
  example: |
    params: {rate: 50/s}
    load:
      shoppers: {http: {url: "http://api/"}, rate: {hold: "${rate}", for: 1m}}
  see: [scenarios.md#placeholders]

variants:
  example: |
    params: {pool: 5}
    variants: {as-launched: {pool: 20}}

deploy:
  example: |
    deploy:
      - k8s/base
      - {chart: charts/shop, release: shop, values: [prod.yaml], set: {autoscaling.maxReplicas: 6}}
  see: [deploying.md]

patches:
  example: |
    patches:
      - {object: Deployment/api, spec: {replicas: 3}, env: {LOG_LEVEL: warn}}
      - {object: Deployment/api, in_container: migrate, env: {DB_HOST: orders}}
      - {object: ConfigMap/api, in_file: app.yaml, settings: {database.host: orders}}
      - {object: Job/seed, replace: {db.example.com: orders}}
      - {object: Ingress/api, remove: true}
  see: [deploying.md#patches]

jobs:
  example: |
    jobs: {build-indexes: finishes, feeder: keeps_running}
  see: [deploying.md#jobs]

images:
  example: |
    images:
      "orders:1": {program: build/orders}
      "web:3": {program: target/web.jar}
      "billing:2": {archive: billing.tar.gz}
  see: [clusters.md#images]

namespace:
  example: |
    namespace: shop

other_namespaces:
  example: |
    other_namespaces: [money]
  see: [namespaces.md]

cluster:
  example: |
    cluster: {nodes: 2, zones: [a, b], new_nodes: {after: 3m, spare_pods: 2}}
  see: [clusters.md, front-door.md#waiting-for-new-nodes]

ready_within:
  example: |
    ready_within: 10m
  notes: |
    On a lab cluster, an HPA that is still above its minimum by then gets its downscale stabilization on top.

peak_lasts:
  example: |
    peak_lasts: 4h

databases:
  example: |
    databases:
      orders: {url: "postgres://monitor@orders-db/shop", reserved: 10}
      carts: {throwaway: {engine: mysql, max_connections: 300}}
  see: [your-application.md#servers, mysql.md]

redis:
  example: |
    redis:
      cache: {url: "redis://cache:6379/2"}
      sessions: {throwaway: {maxmemory: 64mb, policy: allkeys-lru}}
  notes: |
    Only the host is needed in a URL. It may also name its database as `?db=2`.
  see: [your-application.md#servers]

kafka:
  example: |
    kafka: {throwaway: {orders: 8}}
  see: [your-application.md#servers]

load:
  example: |
    load:
      shoppers:
        http: {url: "http://api/cart"}
        rate: {hold: 50/s, until: faults_done}
        bursts: [{at: 20s, messages: 2000, over: 5s}]
  see: [load.md]

load.rate:
  example: |
    load:
      shoppers:
        http: {url: "http://api/cart"}
        rate:
          - {hold: 50/s, for: 10s}
          - {ramp_to: 600/s, for: 20s}
          - {hold: 600/s, until: faults_done}
  notes: |
    No rate may pass 10,000,000/s.
  see: [load.md#rate, traffic.md#replaying-a-rate]

load.http:
  example: |
    load:
      shoppers:
        http: {url: "http://api/cart", connection_lifetime: 10s, pod_header: x-pod, expect: {status: 200}}
        rate: {hold: 50/s, for: 1m}
  see: [load.md#http]

load.http.mix:
  example: |
    load:
      shoppers:
        http:
          url: http://api/
          mix:
            - {weight: 9, tag: browse, path: "/items/{{random 1 500}}"}
            - steps:
                - {path: /carts, method: POST, capture: {cart: {json: /id}}, think: 1s}
                - {path: "/carts/{{cart}}"}
        rate: {hold: 50/s, for: 1m}
  notes: |
    An entry is either one request or a journey of `steps`. A step takes the same keys as a single request, except
    `weight`.
  omit: steps
  see: [load.md#journeys]

load.grpc:
  example: |
    load:
      buyers:
        grpc: {url: "http://orders:50051", method: shop.v1.Orders/Place, message: '{"customer": "c{{n}}"}'}
        rate: {hold: 300/s, for: 1m}
  notes: |
    An entry of `mix` has a `weight`, and is either one call or a journey of `steps`. A call takes `method`, `message`,
    `metadata`, `expect`, `tag`, `capture` and `think`.
  like: load.http
  omit: mix
  see: [grpc.md]

load.kafka:
  example: |
    load:
      orders:
        kafka: {topic: orders, key: "user-{{skewed 10000}}", value: '{"order": {{n}}}'}
        rate: {hold: 100/s, for: 1m}
  see: [load.md#kafka]

agents:
  example: |
    agents: 3
  notes: |
    There may be up to 100. They spread over the nodes.

faults:
  example: |
    faults:
      - {throttle: {service: payments, rate: 100/s}, at: 25s, for: 15s}
      - {rolling_deploy: {workloads: api}, after: throttle, pause: 5s, when: {replicas: {api: max}}}
  notes: |
    Each item names one fault, and may have these keys beside it.
  see: [faults.md, reference/faults.md]

checks:
  example: |
    checks:
      - {http_slo: {load: shoppers, p99: 500ms}, name: checkout-slo}
  notes: |
    Each item names one check, and may have a `name` beside it. Any check takes a `waiver` among its own keys.
  see: [checks.md, reference/checks.md]

waiver:
  example: |
    checks:
      - http_slo: {load: shoppers, p99: 500ms, waiver: {reason: The new index ships on the 20th, expires: 2030-01-31}}
  at: checks.http_slo.waiver
  see: [checks.md#waivers]

figure:
  example: |
    checks:
      - queue_backlog:
          backlog: {redis_list: jobs, redis: cache}
          oldest: {redis_list: jobs, redis: cache, time_at: /queued_at}
          max_age: 30s
  at: checks.queue_backlog.backlog
  summary: One number that a run reads every second, such as the length of a queue.
  see: [queues.md]

tls:
  example: |
    load:
      shoppers: {http: {url: "https://api/", tls: {insecure: true}}, rate: {hold: 50/s, for: 1m}}
  at: load.http.tls

stand_ins:
  example: |
    stand_ins:
      azure-servicebus: {redis_list: jobs, redis: cache}
  like: figure
  see: [autoscaling.md#keda]

production:
  example: |
    production:
      manifests: [../k8s/overlays/prod]
      differs_in: [postgres, "api/max replicas"]
  see: [scenarios.md#differences-from-production]

allow_hosts:
  example: |
    allow_hosts: [orders.staging.example.com, 10.20.0.7]
  see: [safety.md]

abort_when:
  example: |
    abort_when: {errors: 25%, p99: 5s, window: 5s}
  notes: |
    `errors: 100%` turns it off.
  see: [safety.md#during-a-run]

usage:
  example: |
    usage: {kubelet: true}
  see: [managed-clusters.md#containers-cpu-and-memory]

own_pods:
  example: |
    own_pods:
      tolerations: [spot, {key: team, value: sre, effect: NoSchedule}]
      node_selector: {pool: tools}
      pull_secrets: registry-login
  see: [managed-clusters.md]
