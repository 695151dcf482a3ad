name: numbered
description: Numbered orders from two agents, through a rolling deploy of the shop's workers.

params: {drop_share: 0%}
deploy:
  - ../../../scenarios/shop/manifests/base/config.yaml
  - ../../../scenarios/shop/manifests/queue/kafka.yaml
  - ../../../scenarios/shop/manifests/base/postgres.yaml
  - ../../../scenarios/shop/manifests/queue/worker.yaml
  - counter.yaml
images: {"shop:dev": {program: peakproof-shop}}
agents: 2

databases:
  orders: {url: "postgres://monitor:monitor-secret@postgres/shop"}
kafka: {brokers: "kafka:9092"}
redis:
  cache: {throwaway: {maxmemory: 16mb}}

load:
  orders:
    kafka: {topic: orders, key: "{{n}}", value: '{"order": {{message_id}}}'}
    rate: [{hold: 100/s, until: faults_done}]

faults:
  - {rolling_deploy: {workloads: [worker], within: 90s}, at: 2s}

checks:
  - nothing_lost: {load: orders, group: workers, query: "select convert_from(body, 'UTF8') from orders", within: 20s}
  - redis_memory: {redis: cache}
