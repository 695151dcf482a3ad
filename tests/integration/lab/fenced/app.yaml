apiVersion: v1
kind: Service
metadata: {name: "${app}"}
spec: {selector: {app: "${app}"}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: alias}
spec: {type: ExternalName, externalName: aliased.prod.test}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: "${app}"}
spec:
  selector: {matchLabels: {app: "${app}"}}
  template:
    metadata: {labels: {app: "${app}"}}
    spec:
      hostNetwork: ${host_network}
      terminationGracePeriodSeconds: 1
      initContainers:
        - {name: migrate, image: "peakproof/redis:8", command: [sh, -c, "${migration}"]}
      containers:
        - name: api
          image: peakproof/redis:8
          command: ["${program}", -f, -p, "8080", -h, /tmp]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
