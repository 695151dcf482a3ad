apiVersion: apps/v1
kind: Deployment
metadata:
  name: front
spec:
  replicas: 1
  selector:
    matchLabels: {app: front}
  template:
    metadata:
      labels: {app: front}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: front
          image: shop:dev
          args: [front]
          env:
            - {name: LISTEN_ADDRESS, value: 0.0.0.0}
            - {name: ORCHESTRATOR_URL, value: "http://orchestrator/plan"}
            - {name: ORCHESTRATOR_TIMEOUT, value: 3s}
            - {name: ORCHESTRATOR_CLIENTS, value: "16"}
          resources:
            requests: {cpu: 20m, memory: 16Mi}
          readinessProbe:
            httpGet: {path: /ready, port: 8080}
            periodSeconds: 1
            timeoutSeconds: 3
---
apiVersion: v1
kind: Service
metadata:
  name: front
spec:
  selector: {app: front}
  ports:
    - {port: 80, targetPort: 8080}
