apiVersion: v1
kind: Secret
metadata: {name: api}
stringData: {token: MARKED-SECRET, url: "postgres://app:throwaway@plans/app"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
        - name: api
          image: api
          args: [orchestrator]
          env:
            - {name: LISTEN_ADDRESS, value: 0.0.0.0}
            - {name: GATEWAY_URL, value: "http://model/suggest"}
            - {name: GATEWAY_TIMEOUT, value: 2s}
            - {name: DB_POOL_SIZE, value: "4"}
            - {name: DRAIN_TIME, value: 1s}
            - {name: DATABASE_URL, valueFrom: {secretKeyRef: {name: api, key: url}}}
          readinessProbe: {httpGet: {path: "${readiness}", port: 8080}, periodSeconds: 1}
          lifecycle: {preStop: {sleep: {seconds: 2}}}
---
apiVersion: v1
kind: Service
metadata: {name: api}
spec: {selector: {app: api}, ports: [{port: 80, targetPort: 8080}]}
