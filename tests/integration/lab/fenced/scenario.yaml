name: fenced
params: {app: api, migration: "true", program: httpd, url: "http://api/", allowed: unused.svc.cluster.local, host_network: false}
deploy: app.yaml
allow_hosts: ["${allowed}"]
ready_within: 90s
load: {users: {http: {url: "${url}"}, rate: [{hold: 20/s, for: 5s}]}}
checks: [{http_slo: {load: users, p99: 5s}}]
