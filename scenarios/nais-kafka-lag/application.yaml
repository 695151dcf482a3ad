apiVersion: nais.io/v1alpha1
kind: Application
metadata:
  name: worker
spec:
  image: shop:dev
  command: [peakproof-shop, worker]
  envFrom:
    - configmap: shop
  env:
    - {name: KAFKA_BROKERS, value: "kafka:9092"}
    - {name: DB_POOL_SIZE, value: "1"}
    - {name: MAX_RATE, value: 40/s}
  readiness: {path: /ready, periodSeconds: 1, timeout: 3}
  resources:
    requests: {cpu: 40m, memory: 32Mi}
  replicas:
    min: 2
    max: 8
    scalingStrategy:
      scaleUpStabilizationWindowSeconds: 8
      cpu: {thresholdPercentage: 80}
      kafka: {topic: orders, consumerGroup: workers, threshold: 50}
