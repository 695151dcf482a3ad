name: pressed
params:
  # A child holds over half of the pod's memory, and is started again if it is killed.
  script: >-
    trap exit TERM;
    (while sleep 1; do busybox awk 'BEGIN { s = 1; while (length(s) < 500000) s = s s; while (n < 260) kept[n++] = s n; while (1) system("sleep 1") }'; sleep 20; done) &
    wait
deploy: ../inside/app.yaml
patches: [{object: Deployment/web, container: {resources: {limits: {memory: 192Mi}}}}]
load:
  web: {http: {url: "http://web/hosts", connection_lifetime: 2s}, rate: [{hold: 5/s, until: faults_done}]}
faults:
  - {cpu_pressure: {workload: web, share: 40%}, at: 2s, for: 6s}
  - {memory_pressure: {workload: web, share: 40%}, after: cpu_pressure, for: 6s}
checks:
  - http_slo: {load: web, p99: 3s, errors: 20%}
