# What each cause means, and what to do next. After a change, run `./dev explain --write docs/reference`.

Found by the diagnosis:
  stopped_before_balancer: >-
    A pod stopped while a `slow_load_balancer` still sent requests to it. Make its preStop hook sleep for longer than
    the load balancer goes on sending, and raise the grace period to match.
  under_pressure: >-
    A `cpu_pressure` or `memory_pressure` fault was in force on the workload when the harm began. Give its pods more
    room, or allow for the fault with `during`.
  pods_missing: >-
    No pod was Ready, or a quarter of them had just gone and the rest were full. Look at the rollout's `maxUnavailable`
    and at the readiness probe.
  pods_cold: >-
    Pods in their first 10 s of traffic held three times as many requests as older pods, or as they did later. Warm them
    up before they report Ready.
  load_skewed: >-
    One pod held three times as many requests as the others and used twice their CPU, or requests queued behind one
    connection while pods stood idle. Look for session affinity, and for connections that are never renewed.
  cpu_throttled: >-
    A container was held back by its CPU limit in half of all periods, or in a fifth of all and in most of those in
    which it had work. One that was as busy before the load is not blamed. Raise the limit.
  database_locked: >-
    Sessions waited for locks. The result names the table, and the workload that held them. A developer must shorten the
    transaction, or spread the updates over more rows.
  database_slow: >-
    A request's queries took 60% of its latency limit, or three times as long as before. Look at the query and its
    indexes.
  dependency_slow: >-
    A request's calls to another workload took 60% of its latency limit, or three times as long as before. Shorten the
    caller's time-out, or give it a fallback.
  pool_full: >-
    A pod held more requests than it had database connections, and all of those were in use. The result says whether the
    pool is too small, leaks, or is held through other calls.
  concurrency_exhausted: >-
    Requests queued in a pod, or were turned away, while it worked on a fixed number at once. Give it more threads or
    workers, or run more pods.
  cpu_bound: >-
    Requests queued in a pod that used most of a core or more. Run more pods, or make a request cheaper.
  dependency_failing: >-
    Requests failed while a Service that they call met a fault, or while its gateway counted at least half as many 429
    and 5xx answers. Give the caller a fallback, or allow for the fault with `during`.
  hot_partition: >-
    One partition took most of the messages, and held most of the backlog. More consumers cannot help, so the producer
    needs a key that spreads better.
  too_few_partitions: >-
    Each partition had a consumer, and together they were too slow. Add partitions, and consumers to read them.
  too_few_workers: >-
    Work came faster than it was done, and nothing else held the workers back. Run more of them.
  waiting_for_nodes: >-
    More pods would have helped, and they were waiting for a new node for half of the harm or more. Keep spare room on
    the nodes, or scale before the peak.
  autoscaler_at_maximum: >-
    The HPA was at its maximum while its metric was above its target. Raise `maxReplicas`, and check that the database
    has room for the new pods.
  autoscaler_inside_tolerance: >-
    The metric stayed within 10% of its target, where an HPA does nothing. Lower the target.

Failures of requests:
  errors_above_slo: >-
    In some window, more requests failed than `errors` allows. This is usually a symptom, so mend the cause that is
    listed above it first.
  shed_above_slo: >-
    In some window, more requests were turned away with 429 or 503 than `shed` allows. Add capacity, or raise the rate
    limit that turned them away.
  latency_above_slo: >-
    In some window, requests took longer than a limit allows. This is usually a symptom, so mend the cause that is
    listed above it first.
  slow_recovery: >-
    The load was still unhealthy when the time allowed after a fault ran out. Look for a backlog, a long back-off, or a
    circuit breaker that stays open.
  tenant_starved: >-
    A tenant lost its SLO while a tag that is not listed sent the most. Limit each tenant's rate.

Failures of pods:
  ready_before_serving: >-
    New pods failed requests after they had reported Ready. Point the readiness probe at something that passes only once
    the pod can serve.
  traffic_before_ready: >-
    A pod got a new connection more than 2 s before it was Ready. Look for `publishNotReadyAddresses`, or a caller that
    goes round the Service.
  traffic_after_removal: >-
    A pod got a new connection more than 5 s after it left the endpoints, while others were ready. Look for a caller
    that keeps pods' addresses.
  errors_while_draining: >-
    More requests failed while pods left than at other times. Add a preStop sleep, and finish the open requests after
    SIGTERM.
  endpoints_empty: >-
    The Service had no ready endpoint. Run more replicas, spread them over nodes and zones, and keep some available in a
    rollout.
  capacity_lost: >-
    The Service fell below `at_least` ready endpoints as pods went away. Run more replicas, or let fewer go at once.
  pods_unready: >-
    Running pods failed their readiness probe. A probe that calls a dependency takes every pod out at once, so have it
    test only the pod itself.
  capacity_late: >-
    The Service did not yet have enough ready endpoints when the peak arrived. Scale before the peak, such as on a
    schedule.
  load_unbalanced: >-
    Some pod took far more or far less than its share. A Service balances connections and not requests, so have the
    callers renew their connections.
  oom_killed: >-
    The kernel killed a process for lack of memory. If the memory had levelled off, raise the limit. If it kept growing,
    a developer must find the leak.
  restarted_before_ready: >-
    A probe killed a container that was still starting. Add a startup probe that allows for the whole start.
  liveness_restarts: >-
    The liveness probe killed a container that had been Ready. Have it test only the process itself, and allow for a
    busy pod.
  crashed: >-
    A container exited by itself, or a Job failed. The report has the end of its log.
  sigterm_ignored: >-
    A container ran on after SIGTERM until it was killed. Have the program handle the signal, and see that no shell
    stands between them.
  grace_period_too_short: >-
    A container's preStop sleep left it no time to stop, and it was killed. Raise `terminationGracePeriodSeconds`.

Failures of databases and caches:
  connections_exhausted: >-
    The database refused a login, or its sessions passed the usable number. The result says whether a lower limit, more
    pods or fuller pools did it. Cut the pools as it advises, or put a pooler in front.
  headroom_lost: >-
    Less than `headroom` was free: of a database's usable connections, or of the `maxmemory` of a Redis that may not
    evict. Use less, or raise the limit.
  idle_in_transaction: >-
    Requests kept a transaction open while they waited for something else. A developer must move that wait out of the
    transaction.
  connections_held_long: >-
    Requests kept database connections busy for longer than the check allows. Look for slow queries.
  pooler_exhausted: >-
    A client waited too long for one of PgBouncer's server connections. Raise its pool size, or shorten the
    transactions.
  writes_refused: >-
    Redis answered `OOM`. Raise `maxmemory`, let keys expire, or give it a policy that evicts.
  connections_rejected: >-
    Redis was at `maxclients`. Raise that, or cut the clients' pools.
  no_memory_limit: >-
    Redis has no `maxmemory`, and its memory grew by more than both 10% and 1 MiB. Set `maxmemory` below the container's
    limit.
  evictions_above_limit: >-
    Redis evicted more keys than `evictions` allows. Give it more memory, or store less.
  state_evicted: >-
    A key that holds state went early while Redis evicted or restarted. Keep state in a Redis of its own that does not
    evict.
  state_evictable: >-
    No key that holds state was lost, but the eviction policy could take one. Keep state in a Redis of its own that does
    not evict.

Failures of calls to a dependency:
  connection_per_request: >-
    The application opened a new connection for too few calls. A developer must build the client once, and share it.
  credentials_per_request: >-
    The application fetched a new token for too few calls. A developer must keep each token until it expires.
  retry_storm: >-
    Calls multiplied while the dependency was failing. Bound the retries, and add a back-off with jitter.
  stale_connections: >-
    Calls still went to the old address after the failover. Give the callers' connections a lifetime, and shorten any
    DNS cache.

Failures of queues:
  lag_above_limit: >-
    A message waited too long, or too many waited. Add workers, or let them scale sooner.
  backlog_above_limit: >-
    More items waited than the check allows. Add workers, or let them scale sooner.
  slow_drain: >-
    The backlog was still there when `drains_within` ran out. Add workers, or make them faster.
  work_dropped: >-
    Every message was committed, and the count of finished work then stood short for 2 s. Commit only after the work is
    done.
  messages_expired: >-
    Kafka's retention removed messages that had not been read. Lengthen the retention, or consume faster.
  messages_lost: >-
    The group committed some messages that never reached the output. The result names the first few ids. Commit only
    after the output is written.
  messages_duplicated: >-
    More messages came out twice than `duplicates` allows. Make the write idempotent, or commit before a pod leaves.
  delay_above_limit: >-
    Messages took longer than `p99` to reach the output. Add workers, or let them scale sooner.
  ceiling_exceeded: >-
    The workers finish work faster than the next system can bear, or would at maximum replicas. Hold them to the number
    that the result gives.
  idle_consumers: >-
    There were more consumers than partitions, so some had nothing to read. Cap the replicas, or add partitions.
  no_added_throughput: >-
    New workers added little to the rate. Look for something that they all wait for, such as a lock.
  out_of_bounds: >-
    Your own figure left its bounds. The report charts it beside the load and the faults.

Failures of autoscaling:
  no_autoscaler: >-
    No HPA targets the workload. Deploy one, or check its `scaleTargetRef`.
  autoscaler_failed: >-
    The HPA reported that it cannot scale, and the result gives its reason. Most often a container lacks a request, or a
    metric is missing.
  autoscalers_conflict: >-
    Two HPAs, or an HPA and a ScaledObject, target the workload. Keep one.
  target_grows_with_replicas: >-
    The HPA has an age as an `AverageValue`, so it scales only above target × replicas × 1.1. Make the target a `Value`.
  did_not_scale: >-
    The HPA never asked for enough pods. It acts only when a metric is more than 10% above its target. Lower the target,
    or scale on a metric that follows the load.
  no_room_to_scale: >-
    New pods could not be created or scheduled. The result gives the cluster's reason, such as a quota.
  waited_for_nodes: >-
    The new pods would have been in time, but they waited for a new node. Keep spare room on the nodes, or scale before
    the peak.
  scaled_too_slowly: >-
    The new pods were Ready late, or never. The report shows whether the time went on the metric, the HPA or the pods'
    start.
  new_pods_idle: >-
    Before any rollout, the new pods took under a quarter of their fair share. Have the callers renew their connections.
    This is judged only if the load has a `pod_header`.
  scaling_flaps: >-
    The replicas changed direction too often. Lengthen the HPA's stabilization window.
  did_not_scale_in: >-
    The replicas had not fallen back in time after the peak. Look at the HPA's scale-down window, and at what keeps its
    metric high.
  cold_start_too_slow: >-
    The first item was done too late after it arrived. Poll more often, start faster, or keep one replica.
  did_not_return_to_zero: >-
    The workers were still running when `returns_within` ran out. Look at the cooldown period, and at what keeps a
    trigger active.

Doubts about the system:
  memory_climbing: >-
    A container's memory was still climbing under steady load, and at that pace would reach its limit within
    `peak_lasts`. Hold the load for longer to see whether it levels off.
  pools_unfilled: >-
    The pools would not fit the database when full, and the run never filled them. Cut the pools, or add a `latency`
    fault on the database to fill them.
  maximum_untested: >-
    The run or its rollout stayed below maximum replicas, where the pools would not have fitted. Raise the load, or hold
    the deploy until the replicas are at `max`.
  errors_on_all_pods: >-
    New pods failed requests, but so did old ones. Mend those errors first.
  errors_throughout: >-
    Requests failed while pods left, but also at other times. Mend the other errors first.
  errors_name_no_pod: >-
    Requests failed as pods became Ready, but no answer named a pod. Set `sample: true`, so that new pods are asked
    directly.

Doubts about the scenario:
  too_little_exposure: >-
    Nothing broke, but the check had too little chance to fail. Send more load, or send it for longer.
  nothing_to_judge: >-
    The check saw none of what it judges. Check the names in it, and that the load reaches them.
  limit_cannot_break: >-
    No limit could have been broken. That is so of a latency at or above the load's `timeout`, a share of 100%, and a
    time of over 100 times the run's length. Set a real limit.
  no_checks: >-
    The scenario has no check. Add one.
  all_waived: >-
    A GO needs one check that passed, and every check was waived. Add one that can pass.
  fault_without_load: >-
    The load was not running for 80% of a fault, at over 5% of its own peak. A consumer group's backlog counts as load.
    If the fault took pods from a Service, only the loads that go to that Service count. End each load with `until:
    faults_done`.
  recovery_not_seen: >-
    The load did not last through a fault and the recovery from it. End it with `until: faults_done`.
  no_requests: >-
    The load sent no request, or none with the check's tag. Check its rate and its tags.
  warm_up_hides_load: >-
    The warm-up left less of the load than its own length or one window, or the busiest 10 s after it had under 80% of
    the requests of the busiest within it. Shorten it, or hold the peak for longer.
  warm_up_hides_fault: >-
    A fault began before the warm-up ended. Start the fault later.
  no_new_pod: >-
    No pod became Ready under load. Add a `rolling_deploy`.
  new_pods_untested: >-
    No request reached a new pod within 2 s of its becoming Ready. Set `sample: true`, or give the load a
    `connection_lifetime`.
  no_termination: >-
    No pod left under load. Add a `rolling_deploy` or `evict_pods`.
  pods_not_reached: >-
    Nothing shows that the load reached the pods that left. Point it at their Service, give it a `pod_header`, or add
    `probes_gate_traffic` for that load.
  old_connections_unseen: >-
    Calls could go round the gateway, on connections from before the run. Put a `rolling_deploy` of the callers first.
  too_few_calls: >-
    The gateway counted too few calls to judge. See that the load makes the application call that Service.
  no_baseline: >-
    The Service got no calls in a calm stretch before the first fault. Start the fault later.
  no_calls: >-
    No call was seen once the fault began. End the load with `until: faults_done`.
  no_call_failed: >-
    No fault made a call fail, so nothing had to be retried. Use `errors`, `resets`, or a tighter `throttle`.
  fault_too_short: >-
    The failover ended too soon after its deadline for late calls to be counted. Lengthen its `for`.
  database_idle: >-
    No session ran a statement while the load ran. Point the load at a request that uses the database. Only a login with
    `pg_monitor`, or MySQL's `PROCESS`, can see this.
  limit_unknown: >-
    The throwaway server has `max_connections: unknown`. Write production's limit there.
  no_connections_seen: >-
    No session was traced to a workload, and no role held three at once in the URL's database. See that the application
    uses this database.
  no_transactions_seen: >-
    No request was seen to use the database. Point the load at one that does, and see that the `url`'s login may see
    other sessions.
  transactions_timed_coarsely: >-
    MySQL times transactions in whole seconds. Give `longest` a second to spare.
  pooler_unused: >-
    No client was seen to use PgBouncer. See that the application connects through it.
  pooler_partly_seen: >-
    There are several PgBouncers, and only one can be watched. Rehearse with one.
  redis_unused: >-
    No other client of Redis was seen, and its memory did not grow. See that the application uses this server.
  no_keys_seen: >-
    No key matched the pattern. Check the pattern and the number of the Redis database.
  never_committed: >-
    The consumer group never committed. Check the names of the group and the topic.
  lag_unknown: >-
    A partition's lag was unknown for over 10 s, or for over `max` if that is less. See that the group commits on every
    partition.
  no_messages: >-
    No message that could be followed reached the topic. See that a Kafka load writes to it.
  drain_not_seen: >-
    The run ended before the backlog could be seen to drain. Let it run to its end.
  completion_unknown: >-
    The query in `completed` gave no usable count. Check the query and its database.
  nothing_found: >-
    The output held no id at all. See that the application copies the part of the message that has `{{message_id}}`.
  backlog_not_drained: >-
    Work was still waiting at the end, so more may yet come out. Allow more time, or add workers.
  read_too_early: >-
    The output was last read before all of it could have arrived. Let the run go on to its end.
  output_unread: >-
    An agent could not read the output. Check the topic or the query, and the login.
  delay_unknown: >-
    The rows have no time, or one from before their message. Give the time of writing as the query's second column.
  no_backlog_seen: >-
    Too little work was ever seen to wait. Check the queue's name, and add a burst or a request that queues work.
  age_not_seen: >-
    Work waited, and yet it had no age. See that `oldest` reads the same queue as `backlog`.
  no_work_seen: >-
    The workers were not seen to work for a whole window. Send more work.
  nothing_to_compare: >-
    The workers did not work through a backlog at two sizes. Send a larger burst, so that they scale while it lasts.
  already_scaled: >-
    The workload already had that many pods when the load rose. Start from fewer, or raise `to`.
  load_too_short: >-
    The load ended before the autoscaler had its chance. Hold the peak for longer.
  never_scaled: >-
    The workload never changed its replicas. Raise the load.
  scale_in_not_seen: >-
    The run did not last until the replicas could fall. Add a quiet stage after the peak, or shorten the autoscaler's
    cooldown.
  loss_not_judged: >-
    The replicas fell in time, but no load was running to show whether that lost requests. Hold a low rate after the
    peak.
  not_from_zero: >-
    No work arrived while the workload was at zero. Start the load later.

Doubts about the run:
  cut_short: >-
    `--fail-fast` stopped the run before this check could pass. Mend the failure, and run again.
  not_run: >-
    The load never began, so the check was not judged. The run's own error says why.
  check_crashed: >-
    This is a bug in peakproof. Please report it, with the history.
  generator_late: >-
    Something broke, but the load generator was running late enough to explain it. Add `agents`, or use a machine with
    more cores.
  host_starved: >-
    Something broke, but the lab's machine was short of CPU, which could explain it. Use `--fit` or a larger machine,
    and stop other work on it.
  lab_too_small: >-
    A pod waited 5 s for room on the lab, so no later failure counts against the application. Use `--fit`, or a larger
    machine.
  rounded_in_favour: >-
    The scale model had to round some figure in the application's favour. Use a larger model.
  own_pod_lost: >-
    One of peakproof's own pods was lost, which could explain the failure. The report has its log. Run again.
  history_cut_short: >-
    The history stops before the end of the run. Run again.
  run_interrupted: >-
    The run was stopped by a signal. Run it to its end.
  run_aborted: >-
    The guard rail `abort_when` stopped the run. Mend what broke, or rehearse on a lab cluster.
  run_failed: >-
    The harness or its environment failed, and the result gives the reason. Remove that, and run again.
  load_never_began: >-
    The run ended before its load began. Run again.
  not_at_rest: >-
    At the start there was a rollout, a pod that was not Ready, a backlog older than 10 s, or an HPA above its minimum.
    On your own cluster an HPA need only be below its maximum. Let the system settle, and run again.
  load_not_delivered: >-
    Over 1% of the load, or 10% of any 10 s of it, was unsent or over 1 s late. Add `agents`, or use a machine with more
    cores.
  load_incomplete: >-
    An agent did not finish its schedule. The result gives the reason.
  load_not_served: >-
    Under 5% of the load succeeded, or over half failed other than by being shed. If no SLO judges the load, shed
    requests count as failed too, and away from faults at most 10% may fail, or half in any 10 s. Check the URL, the
    login and `expect`.
  job_ended_under_load: >-
    A Job ended during the load, so it may have been a migration that the load should have waited for. List it under
    `jobs`, as `finishes` or `keeps_running`.
  fault_not_applied: >-
    A fault never fired, most often because its `when` never came true. Raise the load, or change the condition.
  fault_not_observed: >-
    A fault had no visible effect. See that it names the right target, and that the load reaches that target.
  fault_not_reverted: >-
    A fault was not seen to be undone. Run `peakproof recover`, and look at its target.
  fault_not_settled: >-
    A rollout began and did not end. See why the new pods do not become Ready, or the old ones do not leave.
  fault_incomplete: >-
    A fault did not go as planned, and the result gives the reason.
  events_lost: >-
    Some events from an agent or from Kubernetes were lost in the time that was judged. Run again.
  observer_blind: >-
    An observer was blind for over 3 s plus two of its intervals, or took under a fifth of its samples in some 10 s. A
    fault's own restart of a server does not count. See that the agent can reach the server throughout.
  clock_uncertain: >-
    An agent's clock may be over 1 s out, which is too much to put events in order. Run from a machine that is nearer to
    the cluster.
  differs_from_production: >-
    Pools, probes or scaling differ from those under `production`. Make them the same, or list the difference under
    `differs_in`.

Doubts of a forecast:
  past_what_was_measured: >-
    The verdict depends on a pod doing more than any did in the run. Rehearse at a higher load, or forecast from a
    `headroom` search.
  within_uncertainty: >-
    The model's plays disagree with each other. Make the run that the forecast names.
  not_measured: >-
    The run did not show something that the what-if needs, such as what a new fault does to requests. Rehearse that
    first.
  not_modelled: >-
    A check, a fault, a metric or a change is outside the model. Only a run can judge it.
  run_not_sound: >-
    The run itself had a failure or a doubt that the model cannot follow. Mend that, and run again.
