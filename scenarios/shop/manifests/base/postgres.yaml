apiVersion: v1
kind: ConfigMap
metadata:
  name: postgres-init
data:
  schema.sql: |
    -- A rollout makes hundreds of logins, and at the default of 4096 rounds they would starve a small node.
    set scram_iterations = 16;
    alter role postgres password 'postgres-secret';
    create role shop login password 'shop-secret';
    create role monitor login password 'monitor-secret' in role pg_monitor;
    create role canary login password 'canary-secret';

    create table plans (id int primary key, name text not null);
    insert into plans select n, 'plan ' || n from generate_series(0, 99) as n;
    create table orders (
        kafka_partition int,
        kafka_offset bigint,
        body bytea not null,
        primary key (kafka_partition, kafka_offset)
    );

    grant select, update on plans to shop;
    grant select, insert on orders to shop;
    grant select on orders to monitor;
---
apiVersion: v1
kind: Secret
metadata:
  name: postgres-logins
stringData:
  monitor: postgres://monitor:monitor-secret@postgres/shop
  canary: postgres://canary:canary-secret@postgres/shop
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
  annotations:
    peakproof.dev/reserved: "30"
    peakproof.dev/monitor-secret: postgres-logins/monitor
    peakproof.dev/canary-secret: postgres-logins/canary
spec:
  serviceName: postgres
  replicas: 1
  selector:
    matchLabels: {app: postgres}
  template:
    metadata:
      labels: {app: postgres}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: postgres
          image: peakproof/postgres:18
          args: [-c, max_connections=400]
          ports:
            - {name: postgres, containerPort: 5432}
          env:
            - {name: POSTGRES_DB, value: shop}
            - {name: POSTGRES_PASSWORD, value: postgres-secret}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
          # Over TCP, because the server that runs schema.sql listens only on a local socket.
          startupProbe:
            exec:
              command: [pg_isready, -h, 127.0.0.1, -U, postgres]
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 120
          readinessProbe:
            exec:
              command: [pg_isready, -h, 127.0.0.1, -U, postgres]
            timeoutSeconds: 5
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql}
            - {name: init, mountPath: /docker-entrypoint-initdb.d}
      volumes:
        - name: init
          configMap: {name: postgres-init}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  selector: {app: postgres}
  ports:
    - {name: postgres, port: 5432}
