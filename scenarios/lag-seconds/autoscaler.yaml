apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  minReplicas: 4
  maxReplicas: 8
  metrics:
    - type: External
      external:
        metric: {name: kafka_consumergroup_group_max_lag_seconds, selector: {matchLabels: {group: workers, topic: orders}}}
        target: {type: Value, value: "2"}
