apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: worker
spec:
  scaleTargetRef: {name: worker}
  minReplicaCount: 0
  maxReplicaCount: 1
  pollingInterval: 2
  cooldownPeriod: 4
  triggers:
    - type: kafka
      metadata: {bootstrapServers: "kafka:9092", consumerGroup: workers, topic: orders, offsetResetPolicy: earliest}
