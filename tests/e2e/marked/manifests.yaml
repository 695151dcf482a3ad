apiVersion: v1
kind: Secret
metadata: {name: logins}
stringData: {admin: "postgres://postgres:MARKED-postgres@postgres/postgres", licence: MARKED-plain}
data: {greeting: TUFSS0VELWVuY29kZWQ=}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  SIGNING_KEY: MARKED-config
  roles.sql: create role canary login password 'MARKED-environment';
  query: '{"status": "success", "data": {"resultType": "scalar", "result": [0, "1"]}}'
  token: |
    #!/bin/sh
    cat >/dev/null
    printf 'Content-Type: application/json\r\n\r\n{"access_token": "MARKED-access", "expires_in": 600}'
---
# Prints all its settings and dies, as soon as the fault is in force.
apiVersion: apps/v1
kind: Deployment
metadata: {name: careless}
spec:
  selector: {matchLabels: {app: careless}}
  template:
    metadata: {labels: {app: careless}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: careless
          image: peakproof/postgres:18
          env:
            - {name: DATABASE_URL, value: "postgres://postgres:MARKED-postgres@postgres/postgres"}
            - {name: DB_POOL_SIZE, value: "5"}
            - {name: API_TOKEN, value: MARKED-literal}
            - {name: LICENCE, valueFrom: {secretKeyRef: {name: logins, key: licence}}}
            - {name: GREETING, valueFrom: {secretKeyRef: {name: logins, key: greeting}}}
            - {name: SIGNING_KEY, valueFrom: {configMapKeyRef: {name: settings, key: SIGNING_KEY}}}
          command:
            - sh
            - -c
            - |
              until psql "$DATABASE_URL" -Atc 'select max(datconnlimit) from pg_database' 2>&1 | grep -qx 50; do sleep 1; done
              echo "the careless pod's settings: $DATABASE_URL $API_TOKEN $LICENCE $GREETING $SIGNING_KEY $PATCHED_TOKEN $PLAIN $REPOSITORY $*"
              exit 1
          args: [careless, --password, MARKED-argument]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: postgres}
spec:
  selector: {matchLabels: {app: postgres}}
  template:
    metadata: {labels: {app: postgres}}
    spec:
      containers:
        - name: postgres
          image: peakproof/postgres:18
          env: [{name: POSTGRES_PASSWORD, value: MARKED-postgres}]
          readinessProbe: {tcpSocket: {port: 5432}, periodSeconds: 1}
          volumeMounts: [{name: settings, mountPath: /docker-entrypoint-initdb.d}]
        - name: redis
          image: peakproof/redis:8
          args: [redis-server, --requirepass, MARKED-redis]
        - name: prometheus
          image: peakproof/postgres:18
          command: [httpd, -f, -p, "9090", -h, /answers]
          volumeMounts: [{name: settings, mountPath: /answers/api/v1}, {name: settings, mountPath: /answers/cgi-bin}]
      terminationGracePeriodSeconds: 1
      volumes: [{name: settings, configMap: {name: settings, defaultMode: 0755}}]
---
{apiVersion: v1, kind: Service, metadata: {name: postgres}, spec: {selector: {app: postgres}, ports: [{port: 5432}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: cache}, spec: {selector: {app: postgres}, ports: [{port: 6379}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: prometheus}, spec: {selector: {app: postgres}, ports: [{port: 80, targetPort: 9090}]}}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: careless}
spec:
  scaleTargetRef: {name: careless}
  minReplicaCount: 1
  maxReplicaCount: 1
  triggers:
    - type: postgresql
      metadata: {query: select 1, targetQueryValue: "1"}
      authenticationRef: {name: scaler}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {name: scaler}
spec: {secretTargetRef: [{parameter: connection, name: logins, key: admin}]}
