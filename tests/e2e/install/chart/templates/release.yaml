{{- range $name, $script := dict "web" "after second; busybox httpd -f -p 8080 -h /etc" "worker" .Values.worker }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }}, namespace: {{ $.Release.Namespace }}}
spec:
  selector: {matchLabels: {app: {{ $name }}}}
  template:
    metadata: {labels: {app: {{ $name }}}}
    spec:
      containers:
        - {{ include "container" (dict "root" $ "script" $script) | indent 10 | trim }}
          {{- if eq $name "web" }}
          readinessProbe: {httpGet: {path: /hosts, port: 8080}, periodSeconds: 1}
          {{- end }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: example.com/v1
kind: Note
metadata:
  name: note-{{ .Capabilities.APIVersions.Has "example.com/v1/Note" }}-{{ .Capabilities.APIVersions.Has "keda.sh/v1alpha1" }}
