apiVersion: apps/v1
kind: DaemonSet
metadata: {name: usage}
spec:
  selector:
    matchLabels: {app: usage}
  template:
    metadata:
      labels: {app: usage}
    spec:
      automountServiceAccountToken: false
      priorityClassName: system-node-critical
      terminationGracePeriodSeconds: 1
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: usage
          image: "${image}"
          args: [usage-server, /cgroup]
          resources:
            requests: {cpu: 25m, memory: 16Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: cgroup, mountPath: /cgroup, readOnly: true}]
      volumes:
        - name: cgroup
          hostPath: {path: /sys/fs/cgroup}
