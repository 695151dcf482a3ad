apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: orchestrator
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: orchestrator}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Pods
      pods:
        metric: {name: active_sessions}
        target: {type: AverageValue, averageValue: "150"}
    - type: Pods
      pods:
        metric: {name: requests_total}
        target: {type: AverageValue, averageValue: "50"}
  behavior:
    scaleUp:
      policies: [{type: Pods, value: 1, periodSeconds: 2}]
