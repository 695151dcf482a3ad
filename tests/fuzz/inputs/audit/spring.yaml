apiVersion: apps/v1
kind: Deployment
metadata: {name: api, annotations: {peakproof.dev/params: "pool=5"}}
spec:
  replicas: 2
  strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 1}}
  template:
    metadata: {labels: {app: api}}
    spec:
      terminationGracePeriodSeconds: 30
      volumes: [{name: settings, configMap: {name: api}}]
      containers:
        - name: api
          image: team/api:1
          args: [-Dspring.datasource.hikari.maximum-pool-size=12]
          ports: [{name: http, containerPort: 8080}]
          volumeMounts: [{name: settings, mountPath: /config}]
          envFrom: [{secretRef: {name: api}, prefix: APP_}]
          env:
            - {name: HOST, value: postgres}
            - {name: SPRING_DATASOURCE_URL, value: "jdbc:postgresql://$(HOST):5432/shop?user=app"}
            - {name: SPRING_KAFKA_BOOTSTRAP_SERVERS, value: "kafka:9092"}
            - {name: KAFKA_GROUP, value: workers}
            - {name: KAFKA_TOPIC, value: orders}
            - {name: JAVA_OPTS, value: -Xmx512m}
          resources: {requests: {cpu: 250m, memory: 1Gi}, limits: {cpu: 1, memory: 1Gi}}
          readinessProbe: {httpGet: {path: /ready, port: http}, periodSeconds: 5, failureThreshold: 3}
          livenessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 10, timeoutSeconds: 1}
          lifecycle: {preStop: {exec: {command: [sh, -c, sleep 5]}}}
---
{apiVersion: v1, kind: Service, metadata: {name: api}, spec: {selector: {app: api}, ports: [{port: 80, targetPort: http}]}}
---
{apiVersion: v1, kind: Secret, metadata: {name: api}, data: {DB_PASSWORD: c2VjcmV0}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: api}, data: {application.properties: "cache=redis://redis:6379\n"}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: api}, spec: {minAvailable: 50%, selector: {matchLabels: {app: api}}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: api}
spec:
  scaleTargetRef: {kind: Deployment, name: api}
  minReplicas: 2
  maxReplicas: 10
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
  behavior: {scaleUp: {stabilizationWindowSeconds: 0, policies: [{type: Percent, value: 100, periodSeconds: 15}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: postgres}
spec:
  template:
    spec: {containers: [{name: postgres, image: "postgres:18", args: [-c, max_connections=100, --superuser_reserved_connections=3]}]}
