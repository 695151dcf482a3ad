# What `describe` cannot say about each check. After a change, run `./dev explain --write docs/reference`.

http_slo:
  example: |
    checks:
      - http_slo:
          load: shoppers
          p99: 500ms
          errors: 1%
          during: {throttle: {errors: 50%, p99: 2s, recovers_within: 10s}}
  notes: |
    Latency counts from the moment at which each request was due. The limits must hold in every window, so a good
    average cannot hide ten bad seconds. A pass needs 20 requests.

    The looser limits under `during` apply from the start of that fault until `recovers_within` after its end. A
    `warm_up` is left out of this check alone, and a pass says how many requests failed in it.
  fails: [errors_above_slo, shed_above_slo, latency_above_slo, slow_recovery]
  doubts: [no_requests, recovery_not_seen, warm_up_hides_load, warm_up_hides_fault]

tenant_slo:
  example: |
    checks:
      - tenant_slo: {load: shoppers, tenants: [acme, globex], p99: 500ms}
  notes: |
    A tenant is a `tag` in the load's `mix`. The result gives each tag's accepted, rejected, dropped and queued work. A
    pass needs 20 requests from each tenant. It can also fail in any way that `http_slo` can.
  like: http_slo
  fails: [tenant_starved]

recovers:
  example: |
    checks:
      - recovers: {load: shoppers, from: throttle, within: 10s, slower_than: 1s}
  notes: |
    Once `within` has passed, every second must be healthy until the next fault. A pass needs 10 requests and 3 s of
    healthy load.
  fails: [slow_recovery]
  doubts: [recovery_not_seen]

probes_gate_traffic:
  example: |
    checks:
      - probes_gate_traffic: {service: api}
  notes: |
    The check must know which pod gave each answer. If the load has a `pod_header`, it uses that, and tests only the
    pods that the load happens to reach. Otherwise it sends the load's request straight to each new pod. That works only
    for a GET or a HEAD with no `mix`, template or `oauth2`. A gRPC call may write, so it is sent, four times a second,
    only with `sample: true`.

    If the load comes through a proxy or names a route's host, say which it is with `load`. Its request then goes to the
    Service's port named `http` (or `https`, for such a URL) or `web`, or else to its first port.

    A pod counts as tested if a request reached it within 2 s of becoming Ready. It is blamed if its failures began
    within 5 s of its first request, and stand out from those of the older pods at odds of 1,000 to 1. One failed
    request is never enough.
  fails: [ready_before_serving, traffic_before_ready, traffic_after_removal]
  doubts: [no_new_pod, new_pods_untested, errors_on_all_pods, errors_name_no_pod]

drains_cleanly:
  example: |
    checks:
      - drains_cleanly: {service: api, load: shoppers}
  notes: |
    It compares the failures while pods leave with the failures at other times. A pass needs five requests more than
    `errors` to have reached pods in their last 5 s.
  fails: [errors_while_draining]
  doubts: [no_termination, pods_not_reached, errors_throughout]

endpoints_ready:
  example: |
    checks:
      - endpoints_ready: {service: api, at_least: 2}
  notes: |
    A pass needs 3 s of load after `from`.
  fails: [endpoints_empty, capacity_lost, pods_unready, capacity_late]

balanced:
  example: |
    checks:
      - balanced: {service: api, load: shoppers}
  notes: |
    The idlest pod must also take at least 1/(2 × `max`) of its fair share. A pass needs two pods, and 20 answers for
    each.
  fails: [load_unbalanced]

no_restarts:
  example: |
    checks:
      - no_restarts: {workloads: api}
  notes: |
    Every run is judged on this, whether or not the scenario lists it. It also catches a failed Job, and a worker
    process that is killed for memory while its container lives on. A pod that a fault deletes does not count.

    Unless you name the workload, a kill for memory during a `memory_pressure` fault does not count either.
  fails: [oom_killed, restarted_before_ready, liveness_restarts, crashed]

stops_when_asked:
  example: |
    checks:
      - stops_when_asked: {waiver: {reason: The exporter holds no work, expires: 2030-01-31}}
  notes: |
    Every run is judged on this, so you need to list it only to give it a waiver.
  fails: [sigterm_ignored, grace_period_too_short]

memory_lasts:
  example: |
    peak_lasts: 4h
    checks:
      - memory_lasts: {}
  notes: |
    Every run is judged on this. It takes the last 90 s of steady load, and needs at least 24 s. It finds a container's
    lowest memory in each third of that time. Memory is climbing if it rose by at least 1 MiB at each step, and the
    second rise was at least 70% of the first. A container with no memory limit is not judged, and neither is its time
    under `memory_pressure`.

    A heap that is warming up can look like a leak. So on a lab cluster, a load that ends with `until: faults_done` goes
    on for up to 3 minutes more, until the memory has been level for 10 s.
  doubts: [memory_climbing]

pools_fit:
  example: |
    checks:
      - pools_fit: {waiver: {reason: A pooler arrives next week, expires: 2030-01-31}}
  notes: |
    Every run is judged on this. It uses the audit's sums for a rollout at maximum replicas, and speaks up if the pools
    would not fit although the run never filled them. Its advice keeps 5% of the connections free while all the old pods
    are still running.
  doubts: [pools_unfilled]
  see: [audit-budget.md]

db_connections:
  example: |
    checks:
      - db_connections: {database: orders, headroom: 5%}
  notes: |
    The usable connections are the server's limit less the database's `reserved`, or less the server's own reserve if
    that is larger. The check covers `max_connections` and the limit of the URL's database. It also covers the limit of
    any role or other database that a workload uses, with no reserve.

    A session belongs to the pod that had its address, or else to the pod or workload that its `application_name` or
    role names. Sessions that cannot be traced still count, and peakproof's own do not. Refused logins are found in
    PostgreSQL's log, in MySQL's counters, or by the `canary_url`. With none of those, a pass says that they were not
    seen.

    The advice is the largest pool that keeps the headroom at maximum replicas, both under any lower limit that the run
    imposed and through the worst rollout. In that rollout no old pod has gone before the last new one starts, which
    doubles a Deployment whatever its `maxSurge`. Other workloads count double only if the run rolled them out.
    `verdict.json` gives the size for one pod as `evidence.safe_pool`, which is null if no pool is small enough. A run
    can pass with a larger pool because its old pods left quickly, and it then says so.

    A pod may open its processes × (pool + overflow). The advice cuts the overflow first, and no pool below 1. It cuts
    only the largest client, unless that would leave it less than half of an equal share. If a pod held more than its
    settings allow, the advice is a total for the pod.
  fails: [connections_exhausted, headroom_lost]
  doubts: [maximum_untested, database_idle, limit_unknown, no_connections_seen]
  see: [mysql.md]

connection_hold:
  example: |
    checks:
      - connection_hold: {database: orders, load: shoppers, max: 100ms, longest: 2s}
  notes: |
    It divides the time that the database spent in transactions by the requests that were served. All of the database's
    work counts, but a connection that is lent out and idle does not. A pass needs 20 requests.
  fails: [idle_in_transaction, connections_held_long]
  doubts: [no_transactions_seen, transactions_timed_coarsely]

pooler_waits:
  example: |
    checks:
      - pooler_waits: {database: orders, max: 500ms}
  notes: |
    It asks one PgBouncer four times a second, and cannot pass if there are several.
  fails: [pooler_exhausted]
  doubts: [pooler_unused, pooler_partly_seen]

connection_reuse:
  example: |
    checks:
      - connection_reuse: {service: payments, credentials: login}
  notes: |
    Use it to find an application that builds a new client, or fetches a new token, for each call to a dependency. A
    gateway counts the calls, so the Service must speak plain HTTP/1. A pass needs ten times `calls_per_connection`
    calls, and one call to `credentials` before or during the load.
  fails: [connection_per_request, credentials_per_request]
  doubts: [too_few_calls]

retry_amplification:
  example: |
    faults:
      - {errors: {service: payments}, at: 20s, for: 10s}
    checks:
      - retry_amplification: {service: payments, load: shoppers, max: 3}
  notes: |
    It compares the calls for each request during a fault with those before the first fault. A `throttle`, `errors` or
    `resets` must make some calls fail, and a pass needs 10 calls that the fault could have failed. A gateway counts the
    calls, so the Service must speak plain HTTP/1.
  fails: [retry_storm]
  doubts: [no_baseline, no_calls, no_call_failed]

calls_move:
  example: |
    allow_hosts: [standby.example.com]
    faults:
      - {dns_failover: {service: payments, to: standby.example.com}, at: 20s, for: 30s}
    checks:
      - calls_move: {from: primary, during: dns_failover, within: 15s}
  notes: |
    A gateway counts the calls, so the old Service must speak plain HTTP/1. If that Service was there before the run,
    put a `rolling_deploy` of its callers first. A pass needs 10 calls in the 10 s before the failover.
  fails: [stale_connections]
  doubts: [too_few_calls, fault_too_short]

redis_memory:
  example: |
    checks:
      - redis_memory: {redis: cache, headroom: 10%, evictions: 1000}
  notes: |
    It reads `INFO` twice a second from one server. Redis Cluster and Sentinel are not supported.
  fails: [writes_refused, connections_rejected, headroom_lost, no_memory_limit, evictions_above_limit]
  doubts: [redis_unused]

cache_state:
  example: |
    checks:
      - cache_state: {redis: cache, keys: "cart:*"}
  notes: |
    It watches at most 20,000 keys. A key that goes early while Redis evicts or restarts counts as lost.
  fails: [state_evicted, state_evictable]
  doubts: [no_keys_seen]

kafka_lag:
  example: |
    checks:
      - kafka_lag: {group: workers, topic: orders, max: 20s, drains_within: 30s, completed: "select count(*) from orders"}
  notes: |
    Give at least one of `max`, `max_messages` and `drains_within`. A message's wait is the age of the oldest
    uncommitted record on any partition. Before its first commit, a partition counts only if all its messages came from
    this run.

    The query in `completed` must give one whole number that is not negative, and that grows by the number of messages
    delivered. Without it the check trusts the commits, and says so.
  fails: [lag_above_limit, slow_drain, work_dropped, messages_expired]
  doubts: [never_committed, lag_unknown, no_messages, drain_not_seen, completion_unknown]
  see: [metrics.md]

nothing_lost:
  example: |
    load:
      orders: {kafka: {topic: orders, value: '{"order": {{message_id}}}'}, rate: {hold: 100/s, until: faults_done}}
    checks:
      - nothing_lost: {load: orders, group: workers, topic: shipped, p99: 5s}
  notes: |
    Put `{{message_id}}` in a part of the message that your application copies to an output record or a row. An id has
    16 digits, and no other digit may touch it. Each run draws the first seven afresh, so the output of earlier runs is
    ignored. A message that the broker did not acknowledge counts as neither lost nor unexpected.

    Each agent reads the whole output. In a topic it searches the key, value and headers of each committed record, ten
    times a second. It runs a query only after the load, every 2 to 8 s. In a large table, narrow the query to recent
    rows so that it takes under 5 s.
  fails: [messages_lost, messages_duplicated, delay_above_limit]
  doubts: [nothing_found, backlog_not_drained, read_too_early, output_unread, no_messages, delay_unknown]

queue_backlog:
  example: |
    checks:
      - queue_backlog: {backlog: {celery: celery, redis: cache}, max: 500, drains_within: 60s}
  notes: |
    Use it for any queue but Kafka.
  fails: [backlog_above_limit, lag_above_limit, slow_drain]
  doubts: [no_backlog_seen, age_not_seen, drain_not_seen]
  see: [queues.md]

downstream_rate:
  example: |
    checks:
      - downstream_rate: {workload: worker, group: workers, topic: orders, max: 1000/s}
  notes: |
    Name the work by `group` and `topic`, or else by `completed` and `backlog`. The check measures the workers' rate
    while more work waits than they do in a second, or between two commits. It works out their rate at maximum replicas
    from that, and gives the safe number of workers.
  fails: [ceiling_exceeded]
  doubts: [no_work_seen, no_backlog_seen]

pods_add_throughput:
  example: |
    checks:
      - pods_add_throughput: {workload: worker, group: workers, topic: orders}
  notes: |
    Name the work by `group` and `topic`, or else by `completed` and `backlog`. Each consumer must have a partition.
    While there is a backlog, each new pod must add at least a quarter of an old pod's rate.
  fails: [idle_consumers, no_added_throughput]
  doubts: [nothing_to_compare]

scales_out:
  example: |
    checks:
      - scales_out: {workload: api, within: 90s}
  notes: |
    The clock starts when the load first rises, by a ramp, a step, a burst or a replay. If it never rises, the clock
    starts with the load. It stops when `to` pods are Ready.

    With `if_needed`, the check passes if the HPA asked for nothing and its metrics stayed within their targets for 45 s
    after the rise. It then says that scaling was not shown.
  fails: [no_autoscaler, autoscaler_failed, autoscalers_conflict, target_grows_with_replicas, did_not_scale,
    no_room_to_scale, waited_for_nodes, scaled_too_slowly, new_pods_idle]
  doubts: [already_scaled, load_too_short]

scaling_settles:
  example: |
    checks:
      - scaling_settles: {workload: worker, group: workers, topic: orders}
  notes: |
    If you name the workload's work, the result also says how long that work paused. A pass needs two of the HPA's
    cycles after its last step. If that step was up, the load must also last through the HPA's scale-down window.
  fails: [scaling_flaps]
  doubts: [never_scaled]

scales_in:
  example: |
    checks:
      - scales_in: {workload: api, load: shoppers, within: 6m}
  notes: |
    The clock starts when the load has fallen to half of its peak. A pass needs five requests to have reached pods in
    their last 5 s. It judges only HTTP requests, so add `nothing_lost` for messages.
  fails: [did_not_scale_in, errors_while_draining]
  doubts: [scale_in_not_seen, loss_not_judged]

scales_from_zero:
  example: |
    checks:
      - scales_from_zero: {workload: worker, group: workers, topic: orders, within: 30s, returns_within: 2m}
  notes: |
    Name the work by `group` and `topic`, or else by `completed` and `backlog`. No work may be left waiting when the
    workers return to zero.
  fails: [cold_start_too_slow, did_not_return_to_zero]
  doubts: [not_from_zero, backlog_not_drained, scale_in_not_seen]

expression:
  example: |
    checks:
      - expression: {sql: "select count(*) from pg_locks where not granted", database: orders, max: 0}
  notes: |
    The figure may be negative, but `min` and `max` may not.
  like: figure
  fails: [out_of_bounds]
  see: [queues.md]
