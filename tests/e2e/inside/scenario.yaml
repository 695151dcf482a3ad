name: inside
params: {script: "", at: 5s}
variants:
  # Its first process has no handler for SIGTERM, and a child keeps running out of memory.
  careless:
    script: while sleep 3; do busybox awk 'BEGIN { s = 1; while (1) s = s s }'; done
  leaking:
    script: exec busybox awk 'BEGIN { s = 1; while (length(s) < 500000) s = s s; while (1) { kept[n++] = s n; system("sleep 1") } }'
    at: 35s
deploy: app.yaml
load:
  web: {http: {url: "http://web/hosts", connection_lifetime: 2s}, rate: [{hold: 10/s, until: faults_done}]}
faults:
  - {rolling_deploy: {workloads: web}, at: "${at}"}
checks:
  - endpoints_ready: {service: web}
