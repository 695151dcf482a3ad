apiVersion: v1
kind: ConfigMap
metadata:
  name: pgbouncer
data:
  pgbouncer.ini: |
    [databases]
    shop = host=postgres
    [pgbouncer]
    listen_addr = *
    unix_socket_dir =
    auth_type = md5
    auth_file = /etc/pgbouncer/users.txt
    stats_users = monitor
    pool_mode = transaction
    default_pool_size = 20
    max_client_conn = 600
    server_login_retry = 1
    log_connections = 0
    log_disconnections = 0
  users.txt: |
    "shop" "shop-secret"
    "monitor" "monitor-secret"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pgbouncer
spec:
  replicas: 1
  selector:
    matchLabels: {app: pgbouncer}
  template:
    metadata:
      labels: {app: pgbouncer}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: pgbouncer
          image: peakproof/pgbouncer:1
          args: [/etc/pgbouncer/pgbouncer.ini]
          resources:
            requests: {cpu: 20m, memory: 16Mi}
          readinessProbe:
            tcpSocket: {port: 6432}
            periodSeconds: 1
          volumeMounts:
            - {name: config, mountPath: /etc/pgbouncer}
      volumes:
        - name: config
          configMap: {name: pgbouncer}
---
apiVersion: v1
kind: Service
metadata:
  name: pgbouncer
spec:
  selector: {app: pgbouncer}
  ports:
    - {port: 6432, targetPort: 6432}
