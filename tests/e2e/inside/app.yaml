apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 4
      containers:
        - name: web
          image: peakproof/redis:8
          command: [/bin/sh, -c, "busybox httpd -p 8080 -h /etc; ${script}"]
          resources: {limits: {memory: 48Mi, cpu: 500m}}
          readinessProbe: {httpGet: {path: /hosts, port: 8080}, periodSeconds: 1, timeoutSeconds: 5}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}
