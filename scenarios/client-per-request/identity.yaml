apiVersion: v1
kind: Service
metadata:
  name: identity
spec:
  selector: {app: model-gateway}
  ports:
    - {port: 80, targetPort: 8080}
