apiVersion: v1
kind: List
items:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: worker, namespace: shop}
    spec:
      template:
        spec:
          containers:
            - name: celery
              image: worker
              command: [celery, worker, "--autoscale=8,2"]
              env:
                - {name: DATABASE_URL, value: "postgresql+psycopg://app:p?w@pgbouncer/shop?pool_size=4"}
                - {name: DB_MAX_OVERFLOW, value: "2"}
                - {name: REDIS_URL, value: "redis://redis"}
            - name: web
              image: web
              command: [gunicorn, -w4]
              env: [{name: ConnectionStrings__Shop, value: "Host=db;Database=shop;Maximum Pool Size=20"}]
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: {name: worker, namespace: shop}
    spec:
      scaleTargetRef: {name: worker}
      minReplicaCount: 0
      maxReplicaCount: 20
      triggers: [{type: kafka, metadata: {bootstrapServers: "kafka:9092", consumerGroup: workers, topic: orders, lagThreshold: "50"}}]
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: report}
    spec:
      schedule: 0 6 * * *
      jobTemplate: {spec: {parallelism: 3, template: {spec: {containers: [{name: psql, image: postgres, env: [{name: PGHOST, value: db}]}]}}}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: redis, namespace: shop}
    spec:
      template:
        spec: {containers: [{name: redis, image: redis, args: [--maxmemory, 100mb], resources: {limits: {memory: 64Mi}}}]}
  - apiVersion: nais.io/v1alpha1
    kind: Application
    metadata: {name: benefits}
    spec:
      image: "{{image}}"
      replicas: {min: 2, max: 4}
      gcp: {sqlInstances: [{tier: db-custom-1-3840, flags: [{name: max_connections, value: "200"}], databases: [{name: benefits}]}]}
  - apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {name: db}
    spec: {instances: 3, postgresql: {parameters: {max_connections: "300"}}}
