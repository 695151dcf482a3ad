apiVersion: v1
kind: Service
metadata:
  name: model
spec:
  type: ExternalName
  externalName: model-gateway.${space}.svc.cluster.local
---
apiVersion: v1
kind: Service
metadata:
  name: standby
spec:
  selector: {app: model-gateway}
  ports:
    - {port: 80, targetPort: 8080}
