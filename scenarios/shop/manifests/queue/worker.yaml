apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  annotations:
    peakproof.dev/params: drop_share=0%
spec:
  replicas: 4
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: worker
          image: shop:dev
          args: [worker]
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - configMapRef: {name: shop}
          env:
            - {name: DB_POOL_SIZE, value: "10"}
            - {name: KAFKA_BROKERS, value: "kafka:9092"}
            - {name: KAFKA_GROUP, value: workers}
            - {name: KAFKA_TOPIC, value: orders}
            - {name: MAX_RATE, value: 375/s}
            - {name: DROP_SHARE, value: "${drop_share}"}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 1
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
