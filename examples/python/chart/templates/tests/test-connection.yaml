apiVersion: v1
kind: Pod
metadata:
  name: {{ include "orders.fullname" . }}-test-connection
  labels:
    {{- include "orders.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: test
spec:
  restartPolicy: Never
  containers:
    - name: wget
      image: busybox:1.37
      command: [wget]
      args: ['{{ include "orders.fullname" . }}:{{ .Values.service.port }}/orders']
