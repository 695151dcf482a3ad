name: agents
namespace: counted
cluster: {nodes: 3}
agents: 3
deploy: [{chart: chart}]
images: {"shop:dev": {program: peakproof-shop}}
load: {users: {http: {url: "http://model/suggest"}, rate: [{hold: 100/s, for: 10s}]}}
checks: [{http_slo: {load: users, p99: 2s}}]
