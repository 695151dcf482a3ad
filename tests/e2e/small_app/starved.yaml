# The api holds this load on an idle machine. Its neighbour takes every core, and by its request outweighs it 500 to 1.
name: starved
params: {readiness: /ready}
deploy: [api, {chart: chart}, neighbour.yaml]
images: {"shop:dev": {program: peakproof-shop}}
databases: {plans: {throwaway: {init: {file: plans.sql}}}}
patches: [{object: Deployment/api, env: {CPU_PER_REQUEST: 20ms}}]
load: {users: {http: {url: "http://api/plan", timeout: 2s}, rate: [{hold: 20/s, for: 12s}]}}
checks: [{http_slo: {load: users, p99: 500ms}}]
