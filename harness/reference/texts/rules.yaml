# What each audit rule's own summary leaves out, and what to do about it. After a change, run
# `./dev explain --write docs/reference`.

over-budget: >-
  Cut the pools or the replicas as the finding advises, raise the limit, or put a pooler in transaction mode in front.
over-user-limit: >-
  Cut that user's pools, or raise its own limit.
over-budget-terminating: >-
  A pod keeps its connections until it exits, so a deploy at the peak can exhaust the database. Cut the pools, or
  rehearse that deploy.
default-pool: >-
  It applies to workloads that keep running. State the size in the manifest, where it can be reviewed beside the
  replicas.
guessed-pool: >-
  It also asks about worker processes that the manifests do not show. Answer with `--pool`, `--processes` or
  `--library`.
ignored-pool-setting: >-
  Set the size where the library does read it.
pool-below-threads: >-
  Threads will wait for each other. Make the pool as large as the number of threads.
session-pooler: >-
  Some clients will wait for as long as others stay connected. Use transaction mode, or a larger pool.
overlapping-runs: >-
  It starts at least hourly, and allows concurrent runs. Set `concurrencyPolicy: Forbid`.
other-database-users: >-
  Their connections are not in the budget. Allow for them with `--reserved`.
unknown-pool: >-
  The unknown may also be the number of processes in a pod, or of a pooler's clients. Give it with `--pool` or
  `--processes`.
unknown-limit: >-
  Give it with `--max-connections`.
unknown-database: >-
  Say which with `--database`.
unknown-replicas: >-
  Give its maximum with `--replicas`.
unknown-user: >-
  Name each client's user with the annotation `peakproof.dev/user`.
unread-annotation: >-
  Correct the `peakproof.dev/` annotation, and put it on the workload itself.
no-clients: >-
  Say who uses it with `--database` and `--pool`.
unread-release: >-
  Get a copy of the chart, and pass `--chart NAME=PATH`.
unread-pods: >-
  If those pods use a database, allow for them with `--reserved`. Then suppress the rule.
unread-files: >-
  Render them, and audit the output.
unread-environment: >-
  Add the Secret or ConfigMap to the input, or give the pool with `--pool`. A pool of 0 says that there is no database.
unknown-clients: >-
  Add its clients' manifests, or say who uses it with `--database` and `--pool`.
no-workloads: >-
  Check the path, and pass a chart's values.
refused-workload: >-
  Either its selector misses its own pod template, or `maxSurge` and `maxUnavailable` are both 0.
no-such-port: >-
  Correct its `targetPort`.
empty-service: >-
  A workload of the same name has no Service, so the selector is probably wrong.
selector-overlap: >-
  The workload's selector matches them too. Add a label that tells the two apart.
stray-endpoints: >-
  They do not declare its port, and may be a Job's. Narrow the selector.
single-node-volume: >-
  Only one node can mount it, so pods elsewhere will not start. Use a StatefulSet, or a volume that can be shared.
keda-rejects: >-
  It has no trigger, a wrong `metricType`, the removed `metadata.type`, a repeated trigger name, or an invalid
  `idleReplicaCount`, `fallback` or `useCachedMetrics`.
stored-key: >-
  Move it to a Secret, and refer to that from a TriggerAuthentication.
no-readiness: >-
  They get traffic as soon as they start, although another pod could take it. Add a probe.
probe-port: >-
  The pod will never become Ready. Correct the port's name.
idle-liveness: >-
  The probe does nothing. Correct the port's name.
liveness-as-readiness: >-
  It gives up less than 30 s after readiness does, so a busy pod is restarted when it needs only a rest. A probe that allows over 90 s, or only looks at a process or a file, is exempt. Give liveness a
  cheaper path, or more time.
killed-before-started: >-
  The time comes from the annotation `peakproof.dev/startup-seconds`. Add a startup probe that allows for it.
short-start: >-
  They allow less than 10 s, less than 30 s for a JVM, or less than the readiness probe's own delay. Add a startup
  probe.
no-drain: >-
  There are several, and no preStop hook waits. Add a preStop sleep of a few seconds.
no-time-to-drain: >-
  Raise `terminationGracePeriodSeconds`, so that open requests can finish after the sleep.
deploy-outage: >-
  The low end of an autoscaler's range counts too, but a fixed single replica is exempt. Use a rolling update with
  `maxUnavailable: 0`.
target-not-found: >-
  Add the workload to the input, or correct `scaleTargetRef`.
cannot-scale: >-
  It may be paused, have scale-up disabled, or have its minimum above its maximum. It may name the wrong kind or API
  group, a DaemonSet or a missing container. Or it is an HPA beside `replicas: 0`.
no-request: >-
  Dapr's sidecar counts, and so do other workloads' pods that the selector matches. Give every container the request.
unreachable-target: >-
  An HPA acts only 10% above its target. Lower the target, or raise the limit.
zero-on-resource: >-
  With no pod there is no metric, so nothing can wake it. Raise the minimum, or add another trigger.
two-autoscalers: >-
  They will undo each other's steps. Keep one, and give it all the metrics.
replicas-beside-autoscaler: >-
  Remove `replicas` from the workload.
vertical-autoscaler: >-
  Have the two act on different resources.
injected-sidecar: >-
  The sidecar is Linkerd's proxy. Give it a request with Linkerd's annotations.
replicas-above-partitions: >-
  The extra replicas will have nothing to read. Lower the maximum, or add partitions.
unknown-partitions: >-
  Nothing caps the replicas at the partitions. Give their number with `--partitions`.
lag-seconds-averaged: >-
  An age does not fall as pods are added. Use the target type `Value` in place of `AverageValue`.
lag-without-cpu: >-
  A rise in requests will not add pods. Add a CPU target to its `scalingStrategy`.
pdb-selects-nothing: >-
  Some workload has no budget, so the selector is probably wrong.
pdb-blocks-drains: >-
  Node upgrades will hang. Allow one pod to go, or raise the minimum.
pdb-overlap: >-
  Kubernetes refuses to evict such pods. Keep one budget.
no-pdb: >-
  A node upgrade may take them all at once. Add one. This is said only if another application has a budget, or with
  `--all-notes`.
one-zone: >-
  Losing that zone loses the Service. Remove the pin.
no-zone-spread: >-
  Add a topology spread constraint. This is said only if another application has one, or with `--all-notes`.
redis-memory: >-
  The kernel will kill it before it evicts. Set `maxmemory` well below the container's limit.
redis-policy: >-
  It will refuse writes when it is full. State the `maxmemory-policy` that you mean.
idle-suppression: >-
  Give the reason as the annotation's value, and check the rule's name.
