apiVersion: apps/v1
kind: Deployment
metadata:
  name: orchestrator
  annotations:
    # What `peakproof init` cannot work out for itself.
    peakproof.dev/params: pool=5, readiness=/ready
    peakproof.dev/program: peakproof-shop
    peakproof.dev/load-path: /plan
    peakproof.dev/peak-rate: 300/s
    peakproof.dev/pod-header: x-pod
    ignore.peakproof.dev/replicas-beside-autoscaler: It is applied once, and should not wait for the HPA to start.
spec:
  replicas: 10
  selector:
    matchLabels: {app: orchestrator}
  template:
    metadata:
      labels: {app: orchestrator}
      annotations: {prometheus.io/scrape: "true"}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: orchestrator
          image: shop:dev
          args: [orchestrator]
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - configMapRef: {name: shop}
          env:
            - {name: DB_POOL_SIZE, value: "${pool}"}
            - {name: GATEWAY_URL, value: "http://model-gateway/suggest"}
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          resources:
            requests: {cpu: 20m, memory: 16Mi}
          readinessProbe:
            httpGet: {path: "${readiness}", port: http}
            periodSeconds: 1
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          lifecycle:
            # New connections still arrive until every kube-proxy has dropped the endpoint.
            preStop:
              sleep: {seconds: 5}
---
apiVersion: v1
kind: Service
metadata:
  name: orchestrator
spec:
  selector: {app: orchestrator}
  ports:
    - {name: http, port: 80, targetPort: 8080}
