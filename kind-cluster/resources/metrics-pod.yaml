apiVersion: v1
kind: Namespace
metadata: {name: peakproof-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: metrics}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: peakproof-metrics}
rules:
  - {apiGroups: [""], resources: [nodes, pods], verbs: [list]}
  - {apiGroups: [""], resources: [nodes/metrics, namespaces], verbs: [get]}
  # For translated ScaledObjects.
  - {apiGroups: [""], resources: [secrets], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments/scale, statefulsets/scale], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: peakproof-metrics}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: peakproof-metrics}
subjects: [{kind: ServiceAccount, name: metrics, namespace: peakproof-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: peakproof-metrics, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects: [{kind: ServiceAccount, name: metrics, namespace: peakproof-system}]
---
apiVersion: v1
kind: Secret
metadata: {name: metrics-tls}
type: kubernetes.io/tls
data: {ca.crt: "${ca.crt}", tls.crt: "${tls.crt}", tls.key: "${tls.key}"}
---
apiVersion: v1
kind: Service
metadata: {name: metrics}
spec:
  selector: {app: metrics}
  ports: [{name: https, port: 443, targetPort: 8443}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: metrics}
spec:
  selector:
    matchLabels: {app: metrics}
  template:
    metadata:
      labels: {app: metrics}
    spec:
      serviceAccountName: metrics
      priorityClassName: system-cluster-critical
      terminationGracePeriodSeconds: 5
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: metrics
          image: "${image}"
          args: [metrics-server, --port, "8443", --tls-cert, /tls/tls.crt, --tls-key, /tls/tls.key,
                 --resolution, "${resolution}"${more_arguments}]
          ports: [{name: https, containerPort: 8443}]
          readinessProbe:
            tcpSocket: {port: https}
            periodSeconds: 1
          resources:
            requests: {cpu: 50m, memory: 32Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: tls, mountPath: /tls}]
      volumes:
        - name: tls
          secret: {secretName: metrics-tls}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  service: {namespace: peakproof-system, name: metrics}
  caBundle: "${ca.crt}"
  groupPriorityMinimum: 100
  versionPriority: 100
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.external.metrics.k8s.io}
spec:
  group: external.metrics.k8s.io
  version: v1beta1
  service: {namespace: peakproof-system, name: metrics}
  caBundle: "${ca.crt}"
  groupPriorityMinimum: 100
  versionPriority: 100
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta2.custom.metrics.k8s.io}
spec:
  group: custom.metrics.k8s.io
  version: v1beta2
  service: {namespace: peakproof-system, name: metrics}
  caBundle: "${ca.crt}"
  groupPriorityMinimum: 100
  versionPriority: 100
