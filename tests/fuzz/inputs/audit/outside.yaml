apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  template:
    spec:
      initContainers: [{name: migrate, image: a, env: [{name: PGHOST, value: pg.example.com}]}]
      containers:
        - name: worker
          image: a
          command: [celery, worker, -Q, mail]
          envFrom: [{secretRef: {name: logins}}]
          env:
            - {name: DSN, value: "host=pg.example.com dbname=a password=$(DB_PASSWORD)"}
            - {name: KAFKA_BROKERS, value: "k.example.com:9092"}
---
apiVersion: v1
kind: Secret
metadata: {name: logins}
stringData: {DB_PASSWORD: x, CELERY_BROKER_URL: "rediss://:x@cache.example.com:6380/1?db=2"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: worker}
spec:
  scaleTargetRef: {name: worker}
  triggers: [{type: postgresql, metadata: {host: pg.example.com, port: "5432", dbName: a, query: q}}]
