name: marked
params: {api_key: MARKED-param, plain: MARKED-unused}
variants: {other: {plain: MARKED-variant}}
deploy: [manifests.yaml, ../../../scenarios/shop/manifests/queue/kafka.yaml, {chart: ../small_app/chart}]
images: {"shop:dev": {program: peakproof-shop}}
patches:
  - object: Deployment/careless
    env: {PATCHED_TOKEN: MARKED-patch, PLAIN: MARKED-unnamed, REPOSITORY: "https://MARKED-user@careless/"}
    container: {args: [careless, --token, MARKED-flag, MARKED-word]}
databases:
  orders:
    url: host = postgres user = postgres password = MARKED-postgres dbname = postgres
    admin_url: ${secret:logins/admin}
    canary_url: postgres://canary:${env:CANARY_PASSWORD}@postgres/postgres
    server: postgres
redis: {cache: {url: "redis://default:MARKED-redis@cache/1"}}
kafka:
  brokers: kafka:9092
  properties: {sasl.username: MARKED-name, sasl.password: MARKED-sasl, sasl.oauthbearer.client.secret: MARKED-oidc, ssl.key.password: MARKED-key}
load:
  users:
    http:
      url: http://user:MARKED-basic@model/suggest?token=MARKED-query
      method: POST
      headers: {x-api-key: "${api_key}", x-session: "Bearer MARKED-header", x-row: "{{data.password}}"}
      body: '{"password": "MARKED-body"}'
      data: "password\nMARKED-row\n"
    rate: [{hold: 10/s, until: faults_done}]
  partners:
    http:
      url: http://model/suggest?MARKED-bare
      mix: [{path: "/suggest?a=MARKED-step", headers: {x-step: MARKED-step-header}}]
      oauth2: {url: "http://prometheus/cgi-bin/token", client_id: partner, client_secret: MARKED-oauth}
    rate: [{hold: 10/s, for: 3s}]
  events:
    kafka: {topic: orders, key: "MARKED-message-{{message_id}}", value: '{"card": "MARKED-value"}', headers: {x-token: MARKED-record}}
    rate: [{hold: 10/s, for: 3s}]
faults:
  - {shrink_connections: {database: orders, to: 50}, for: 8s}
checks:
  - no_restarts: {workloads: careless}
  - redis_memory: {redis: cache}
  - db_connections: {database: orders}
  - expression: {promql: 'up{a="MARKED-label"}', prometheus: "http://user:MARKED-prometheus@prometheus", max: 1}
  - {name: literal, expression: {sql: "select length('MARKED-sql') -- MARKED-comment", database: orders, max: 1}}
