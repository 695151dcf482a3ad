# A bare ReplicaSet stands for an operator: its pod belongs to no Deployment and no StatefulSet.
name: operated
cluster: {zones: [a]}
deploy: [{chart: chart}, replica_set.yaml]
images: {"shop:dev": {program: peakproof-shop}}
load: {users: {http: {url: "http://model/suggest", timeout: 1s}, rate: [{hold: 10/s, until: faults_done}]}}
faults: [{lose_zone: {zone: a}, at: 2s, for: 3s}]
checks: [{endpoints_ready: {service: model}}]
