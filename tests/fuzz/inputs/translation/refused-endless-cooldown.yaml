apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec: {template: {spec: {containers: [{name: worker, env: [{name: DB, valueFrom: {secretKeyRef: {name: logins, key: db}}}]}]}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: logins}, stringData: {db: "postgres://app@postgres/shop"}, data: {redis: c2VjcmV0}}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {name: redis}
spec: {secretTargetRef: [{parameter: password, name: logins, key: redis}]}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: worker}
spec:
  scaleTargetRef: {name: worker}
  minReplicaCount: 0
  maxReplicaCount: 20
  pollingInterval: 5
  cooldownPeriod: 1000000000000000
  advanced: {horizontalPodAutoscalerConfig: {behavior: {scaleDown: {stabilizationWindowSeconds: 10}}}}
  triggers:
    - {type: cpu, metricType: Utilization, metadata: {value: "60"}}
    - {type: kafka, metadata: {bootstrapServers: "kafka:9092", consumerGroup: workers, topic: orders, lagThreshold: "50"}}
    - {type: cron, metadata: {timezone: Europe/Oslo, start: 0 6 * * 1-5, end: 0 20 * * 1-5, desiredReplicas: "4"}}
    - {type: redis, authenticationRef: {name: redis}, metadata: {address: "redis:6379", listName: jobs, listLength: "10"}}
    - {type: postgresql, metadata: {connectionFromEnv: DB, query: select 1, targetQueryValue: "2.5"}}
