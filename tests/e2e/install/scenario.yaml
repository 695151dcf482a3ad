name: install
params: {migration: sleep 1, worker: sleep 600, restart: Never, retries: 0}
deploy:
  - chart: chart
    set: {migration: "${migration}", worker: "${worker}", restartPolicy: "${restart}", backoffLimit: "${retries}"}
jobs: {chore: keeps_running}
redis: {steps: {throwaway: {}}}
load:
  web: {http: {url: "http://web/hosts"}, rate: [{hold: 20/s, for: 5s}]}
checks:
  - http_slo: {load: web, p99: 4s, window: 5s}
