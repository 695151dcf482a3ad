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
      # To list a pod's sockets, it finds one of the pod's processes and joins its network.
      hostPID: true
      securityContext:
        runAsUser: 0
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
            capabilities: {drop: [ALL], add: [SYS_ADMIN, SYS_PTRACE]}
          volumeMounts: [{name: cgroup, mountPath: /cgroup, readOnly: true}]
      volumes:
        - name: cgroup
          hostPath: {path: /sys/fs/cgroup}
