# A first rehearsal, drafted from the manifests. Rates and limits are starting points.
name: careless-peak

deploy:
  - tests/e2e/marked/manifests.yaml

databases:
  postgres:
    url: "${env:POSTGRES_URL}"  # TODO a postgres:// login to watch with, best a member of pg_monitor
    server: postgres

load:
  careless:
    http: {url: "http://careless/", connection_lifetime: 10s}  # TODO the manifests hold no Service: give the real URL
    rate: [{hold: 9/s, for: 5s}, {ramp_to: 100/s, for: 10s}, {hold: 100/s, until: faults_done}]  # TODO your peak

faults:
  - {rolling_deploy: {workloads: [careless]}, at: 45s}

checks:
  - http_slo: {load: careless, p99: 500ms, errors: 1%, window: 10s}
  - db_connections: {database: postgres, headroom: 5%}
