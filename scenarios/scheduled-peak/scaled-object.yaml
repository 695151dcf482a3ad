apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: orchestrator
spec:
  scaleTargetRef: {name: orchestrator}
  minReplicaCount: 2
  maxReplicaCount: 6
  triggers:
    - {type: cpu, metricType: Utilization, metadata: {value: "100"}}
    - {type: cron, metadata: {timezone: Europe/Oslo, start: 0 0 * * *, end: 0 13 * * *, desiredReplicas: "${ahead}"}}
    - {type: cron, metadata: {timezone: Europe/Oslo, start: 0 12 * * *, end: 0 1 * * *, desiredReplicas: "${ahead}"}}
