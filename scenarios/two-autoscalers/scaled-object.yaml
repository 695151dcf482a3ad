apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: orchestrator
spec:
  scaleTargetRef: {name: orchestrator}
  minReplicaCount: 2
  maxReplicaCount: 6
  triggers:
    - {type: cpu, metricType: Utilization, metadata: {value: "50"}}
