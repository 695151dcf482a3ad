# It holds, and lasts long enough for a test to get in its way.
name: steady
params: {program: /usr/local/bin/peakproof-shop}
deploy: [{chart: chart}]
images: {"shop:dev": {program: peakproof-shop}}
patches: [{object: Deployment/model, container: {command: ["${program}"]}}]
load: {users: {http: {url: "http://model/suggest"}, rate: [{hold: 20/s, until: faults_done}]}}
faults: [{latency: {service: model, add: 10ms}, at: 4s, for: 3m}]
checks: [{http_slo: {load: users, p99: 2s}}]
