apiVersion: v1
kind: Namespace
metadata:
  name: autoscaling
  annotations: {peakproof.dev/kafka-brokers: "kafka:9092"}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default}
---
# OUTSIDE is for the test itself, through a port-forward. The metrics pod must follow the short name.
apiVersion: v1
kind: Pod
metadata: {name: kafka, labels: {app: kafka}}
spec:
  enableServiceLinks: false
  containers:
    - name: kafka
      image: peakproof/kafka:4.1
      env:
        - {name: KAFKA_LISTENERS, value: "PLAINTEXT://:9092,OUTSIDE://:9094,CONTROLLER://127.0.0.1:9093"}
        - {name: KAFKA_ADVERTISED_LISTENERS, value: "PLAINTEXT://kafka:9092,OUTSIDE://127.0.0.1:FORWARDED_PORT"}
        - {name: KAFKA_LISTENER_SECURITY_PROTOCOL_MAP, value: "PLAINTEXT:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT"}
        - {name: KAFKA_CREATE_TOPICS, value: "orders:2"}
      readinessProbe: {exec: {command: [test, -e, /tmp/ready]}, periodSeconds: 1}
---
apiVersion: v1
kind: Service
metadata: {name: kafka}
spec: {selector: {app: kafka}, ports: [{port: 9092}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: busy}
spec:
  selector: {matchLabels: {app: busy}}
  template:
    metadata: {labels: {app: busy}}
    spec:
      containers:
        - name: spin
          image: peakproof/kafka:4.1
          command: [sh, -c, "while :; do :; done"]
          resources: {requests: {cpu: 20m}, limits: {cpu: 50m}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: busy}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: busy}
  maxReplicas: 2
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: behind}
spec:
  selector: {matchLabels: {app: behind}}
  template:
    metadata: {labels: {app: behind}}
    spec:
      containers: [{name: idle, image: "peakproof/kafka:4.1", command: [sleep, "3600"]}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: behind}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: behind}
  maxReplicas: 10
  metrics:
    - type: External
      external:
        metric: {name: kafka_consumergroup_group_lag, selector: {matchLabels: {group: workers, topic: orders}}}
        target: {type: AverageValue, averageValue: "100"}
