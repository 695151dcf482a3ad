apiVersion: apps/v1
kind: Deployment
metadata:
  name: model-gateway
spec:
  replicas: 1
  selector:
    matchLabels: {app: model-gateway}
  template:
    metadata:
      labels: {app: model-gateway}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: model-gateway
          image: shop:dev
          args: [gateway]
          ports:
            - {name: http, containerPort: 8080}
          env:
            - {name: LISTEN_ADDRESS, value: 0.0.0.0}
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          resources:
            requests: {cpu: 40m, memory: 16Mi}
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 5}
---
apiVersion: v1
kind: Service
metadata:
  name: model-gateway
spec:
  selector: {app: model-gateway}
  ports:
    - {name: http, port: 80, targetPort: 8080}
