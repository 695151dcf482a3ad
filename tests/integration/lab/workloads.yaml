apiVersion: v1
kind: ConfigMap
metadata: {name: init}
data:
  orders.sql: create table orders (id int); insert into orders values (7);
---
apiVersion: v1
kind: Service
metadata: {name: postgres}
spec:
  selector: {app: postgres}
  ports: [{port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: postgres}
spec:
  selector:
    matchLabels: {app: postgres}
  template:
    metadata:
      labels: {app: postgres}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: east}
      containers:
        - name: postgres
          image: peakproof/postgres:18
          args: [-c, max_connections=123]
          env:
            - {name: POSTGRES_USER, value: shop}
            - {name: POSTGRES_PASSWORD, value: "it's a $ecret"}
            - {name: POSTGRES_DB, value: sales}
          readinessProbe:
            exec: {command: [pg_isready, -h, 127.0.0.1, -U, shop, -d, sales]}
            periodSeconds: 1
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: init, mountPath: /docker-entrypoint-initdb.d}
      volumes:
        - name: init
          configMap: {name: init}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: kafka}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Pod
metadata: {name: kafka}
spec:
  enableServiceLinks: false
  containers:
    - name: kafka
      image: peakproof/kafka:4.1
      env:
        - {name: KAFKA_ADVERTISED_LISTENERS, value: "PLAINTEXT://kafka:9092"}
        - {name: KAFKA_NUM_PARTITIONS, value: "2"}
        - {name: KAFKA_CREATE_TOPICS, value: "orders:3,plain"}
      readinessProbe:
        exec: {command: [test, -e, /tmp/ready]}
        periodSeconds: 1
      volumeMounts: [{name: data, mountPath: /var/lib/kafka/data}]
  volumes:
    - name: data
      persistentVolumeClaim: {claimName: kafka}
---
apiVersion: v1
kind: Pod
metadata: {name: client}
spec:
  nodeSelector: {topology.kubernetes.io/zone: west}
  containers:
    - name: client
      image: peakproof/postgres:18
      args: [sleep, "3600"]
---
apiVersion: v1
kind: Pod
metadata: {name: packed}
spec:
  restartPolicy: OnFailure
  containers:
    - name: packed
      image: packed:1
      args: [--version]
      securityContext: {runAsNonRoot: true, readOnlyRootFilesystem: true}
