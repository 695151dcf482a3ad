# A second server, whose max_connections is in its configuration file and not among its arguments.
{apiVersion: v1, kind: Service, metadata: {name: ledger}, spec: {selector: {app: ledger}, ports: [{port: 5432}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ledger}
spec:
  selector: {matchLabels: {app: ledger}}
  template:
    metadata: {labels: {app: ledger}}
    spec:
      containers:
        - name: postgres
          image: peakproof/postgres:18
          env:
            - {name: POSTGRES_DB, value: shop}
            - {name: POSTGRES_PASSWORD, value: ledger-secret}
            - {name: POSTGRES_INITDB_ARGS, value: --set max_connections=400}
          readinessProbe: {tcpSocket: {port: 5432}, periodSeconds: 1}
          volumeMounts: [{name: data, mountPath: /var/lib/postgresql}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
