apiVersion: apps/v1
kind: Deployment
metadata:
  name: jobs
spec:
  replicas: 1
  selector:
    matchLabels: {app: jobs}
  template:
    metadata:
      labels: {app: jobs}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: jobs
          image: shop:dev
          args: [jobs]
          env:
            - {name: QUEUE_URL, value: "redis://queue"}
            - {name: MAX_RATE, value: 12/s}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: jobs
spec:
  scaleTargetRef: {name: jobs}
  minReplicaCount: 1
  maxReplicaCount: ${workers}
  triggers:
    - {type: azure-servicebus, metadata: {queueName: jobs, messageCount: "10"}}
    - {type: redis, metadata: {address: "queue:6379", listName: jobs, listLength: "1000"}}
    - type: postgresql
      metadata:
        connection: postgres://monitor:monitor-secret@postgres/shop
        query: select count(*) from orders
        targetQueryValue: "1000"
