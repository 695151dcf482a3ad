# One pod with four slots, each held for a 200 ms call: 20 requests a second, or 2.5 times this load.
name: capacity
params: {readiness: /ready}
deploy: [api, {chart: chart, values: slow.yaml}]
images: {"shop:dev": {program: peakproof-shop}}
databases: {plans: {throwaway: {init: {file: plans.sql}}}}
load: {users: {http: {url: "http://api/plan"}, rate: [{hold: 8/s, for: 12s}]}}
checks: [{http_slo: {load: users, p99: 3s}}]
