# From 0:05 most requests are refused, and would be for ten minutes.
name: hopeless
deploy: [{chart: chart}]
images: {"shop:dev": {program: peakproof-shop}}
load: {users: {http: {url: "http://model/suggest"}, rate: [{hold: 20/s, until: faults_done}]}}
faults: [{throttle: {service: model, rate: 2/s}, at: 5s, for: 10m}]
checks: [{http_slo: {load: users, p99: 2s, window: 5s}}, {no_restarts: {workloads: model}}]
