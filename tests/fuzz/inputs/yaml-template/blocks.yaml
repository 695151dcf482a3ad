{{- $name := .Values.name }}
kind: Deployment
metadata:
  name: {{ name }}-{{{raw}}}
  labels:
    {{- include "labels" . | nindent 4 }}
spec:
  {{#if replicas}}
  replicas: {{replicas}}
  {{else}}
  replicas: 1
  {{/if}}
  env:
  {{- range .Values.env }}
    - name: {{ .name }}
  {{- end }}
  {{/* a comment */}}
