apiVersion: apps/v1
kind: Deployment
metadata: {name: model}
spec:
  selector: {matchLabels: {app: model}}
  template:
    metadata: {labels: {app: model}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: model
          image: shop:dev
          args: [gateway]
          ports: [{name: http, containerPort: 8080}]
          env:
            - {name: LISTEN_ADDRESS, value: 0.0.0.0}
            - name: MODEL_LATENCY
              value: {{ .Values.latency | quote }}
          readinessProbe: {httpGet: {path: /ready, port: http}, periodSeconds: 1}
---
apiVersion: v1
kind: Service
metadata: {name: model}
spec: {selector: {app: model}, ports: [{port: 80, targetPort: http}]}
