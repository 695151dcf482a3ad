# Nothing happens to it, for several of a watch's streams.
name: quiet
deploy: [{chart: chart}]
images: {"shop:dev": {program: peakproof-shop}}
load: {users: {http: {url: "http://model/suggest"}, rate: [{hold: 20/s, for: 25s}]}}
checks: [{http_slo: {load: users, p99: 2s}}, {no_restarts: {workloads: model}}]
