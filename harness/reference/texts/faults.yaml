# What `describe` cannot say about each fault. After a change, run `./dev explain --write docs/reference`.

rolling_deploy:
  example: |
    faults:
      - {rolling_deploy: {workloads: [api, worker]}, when: {replicas: {api: max}}}
  notes: |
    It restarts the workloads as `kubectl rollout restart` does. It takes no `for`: it ends when every new pod is Ready
    and the last old one is gone, which is later than Kubernetes calls a rollout complete.

kill_pods:
  example: |
    faults:
      - {kill_pods: {workload: api, count: 2}, at: 30s}
  notes: |
    The kubelet still sends SIGTERM, a second or two before SIGKILL. The fault takes no `for`: it ends when the new pods
    are Ready and the old ones are gone.

evict_pods:
  example: |
    faults:
      - {evict_pods: {workload: api, times: 3}, at: 30s}
  notes: |
    It takes no `for`: it ends when the new pods are Ready and the old ones are gone.

restart_broker:
  example: |
    faults:
      - {restart_broker: {workload: kafka}, at: 30s}
  notes: |
    The StatefulSet must have volume claims. The fault takes no `for`: it ends when every broker is Ready again.

drain_node:
  example: |
    cluster: {nodes: 2}
    faults:
      - {drain_node: {of: api}, at: 30s, for: 30s}
  notes: |
    It misses unless some pods left the node and none came back to it.
  see: [faults.md#faults-on-nodes]

lose_zone:
  example: |
    cluster: {nodes: 2, zones: [a, b]}
    faults:
      - {lose_zone: {zone: a}, at: 30s, for: 30s}
  notes: |
    It misses unless some pods left the zone and none came back to it.
  see: [faults.md#faults-on-nodes]

cpu_pressure:
  example: |
    faults:
      - {cpu_pressure: {workload: api, share: 70%}, at: 30s, for: 20s}
  notes: |
    When the pod runs out of CPU, the kernel throttles all of it, which the container's own count of throttled periods
    does not show. The fault misses unless it got 80% of what it asked for in every pod.
  see: [faults.md#pressure-on-pods]

memory_pressure:
  example: |
    faults:
      - {memory_pressure: {workload: api, share: 30%, count: 1}, at: 30s, for: 20s}
  notes: |
    When the pod runs out of memory, the kernel kills a process, most often the largest. If that is your application,
    your SLO judges what users saw. To make the kill itself a failure, list `no_restarts` with that workload. The fault
    misses unless it still held 80% of what it asked for in every pod at the end.
  see: [faults.md#pressure-on-pods]

throttle:
  example: |
    faults:
      - {throttle: {service: payments, rate: 100/s}, at: 25s, for: 15s}
  notes: |
    Use it to rehearse a dependency's rate limit. One bucket serves all connections. An HTTP connection stays usable
    after a 429, and on a TCP port a rejected connection is reset. The fault misses if it rejected and queued nothing.

    With `excess: queue`, up to 10,000 requests wait in order, and the rest are rejected. A client that hangs up leaves
    the queue. A queued request fails if the server closes its idle connection meanwhile.
  see: [faults.md#faults-on-a-service]

latency:
  example: |
    faults:
      - {latency: {service: payments, add: 300ms}, at: 25s, for: 15s}
  notes: |
    On a TCP port it delays one read of up to 32 KiB at a time. So it also caps a connection at that much for each
    delay, and a pipelined write may wait twice. The fault misses if it delayed nothing.
  see: [faults.md#faults-on-a-service]

errors:
  example: |
    faults:
      - {errors: {service: payments, share: 20%, status: 500}, at: 25s, for: 15s}
  notes: |
    The gateway answers those calls itself, so they never reach the Service. The fault misses if it failed none.

    A gRPC call gets UNAVAILABLE for 502 and 503, RESOURCE_EXHAUSTED for 429, INTERNAL for 500, DEADLINE_EXCEEDED for
    504, UNIMPLEMENTED for 501, INVALID_ARGUMENT for 400, UNAUTHENTICATED for 401, PERMISSION_DENIED for 403, NOT_FOUND
    for 404, ABORTED for 409, CANCELLED for 499, and otherwise UNKNOWN.
  see: [faults.md#faults-on-a-service]

resets:
  example: |
    faults:
      - {resets: {service: payments, share: 10%}, at: 25s, for: 15s}
  notes: |
    On HTTP/2, a reset ends every call on that connection. The fault misses if it reset nothing.
  see: [faults.md#faults-on-a-service]

black_hole:
  example: |
    faults:
      - {black_hole: {service: payments}, at: 25s, for: 15s}
  notes: |
    It holds all bytes, in both directions, until it ends. Use it to test time-outs. It misses if it held nothing.
  see: [faults.md#faults-on-a-service]

bandwidth:
  example: |
    faults:
      - {bandwidth: {service: payments, bytes_per_second: 500k}, at: 25s, for: 15s}
  notes: |
    Both directions share the limit. The fault misses if it held nothing back.
  see: [faults.md#faults-on-a-service]

dns_failover:
  example: |
    allow_hosts: [standby.example.com]
    faults:
      - {dns_failover: {service: payments, to: standby.example.com}, at: 20s, for: 30s}
  notes: |
    The new host must be under `allow_hosts`. The fault misses unless a pod resolves the name to a new address. The
    check `calls_move` judges whether the callers follow.

slow_load_balancer:
  example: |
    faults:
      - {slow_load_balancer: {service: api, keeps_sending: 30s}, at: 5s, for: 20s}
      - {rolling_deploy: {workloads: api}, at: 10s}
    load:
      shoppers: {http: {url: "http://api/", connection_lifetime: 1s}, rate: {hold: 50/s, until: faults_done}}
  notes: |
    Each Ready pod that begins to leave stays among the Service's endpoints for `keeps_sending`, even once it has gone.
    Have a rollout, an eviction or a scale-in begin within the fault's `for`. The fault then lasts until the last pod
    has been let go. It misses if no pod left, or if a pod stopped 3 s too soon and yet no request failed.
  see: [front-door.md#a-slow-load-balancer]

shrink_connections:
  example: |
    faults:
      - {shrink_connections: {database: orders, to: 250}, at: 30s, for: 10s}
  notes: |
    On PostgreSQL, the live form needs the database's owner. Open sessions stay, and superusers are exempt.

    The restart form needs a superuser, and a `server` that is a StatefulSet of one pod with its data on a volume claim.
    It edits the pod's arguments if the limit is set there, and otherwise uses `ALTER SYSTEM`. The undo restarts the
    server again.

    The fault misses if `to` is not below the limit in force, if the live form finds only superusers, or if a restart
    would put some other pending limit in force.
  see: [mysql.md#faults]

take_connections:
  example: |
    faults:
      - {take_connections: {database: orders, count: 100}, at: 30s, for: 20s}
  notes: |
    Use it to stand in for another team's clients. It misses if it held no slot.

end_connections:
  example: |
    faults:
      - {end_connections: {database: orders}, at: 30s, for: 10s}
  notes: |
    Use it to see whether pools reconnect. It spares administrators' sessions and peakproof's own, and misses if it
    ended none.
  see: [mysql.md#faults]

fill_redis:
  example: |
    faults:
      - {fill_redis: {redis: cache, bytes: 64Mi}, at: 30s, for: 10s}
  notes: |
    Its keys expire 15 s after it stops, and a volatile policy may evict them in place of yours. It misses unless the
    server reached 80% of `maxmemory`, or grew by a tenth if it has none.
