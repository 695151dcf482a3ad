{{/* Each step writes its name to Redis, and insists on those before it. */}}
{{- define "container" -}}
name: main
image: peakproof/redis:8
env: [{name: TWICE, value: first}, {name: TWICE, value: last}]
command:
  - /bin/sh
  - -ec
  - |
    redis() { redis-cli -h steps.{{ .root.Release.Namespace }}.svc.cluster.local "$@"; }
    after() { [ "$(redis exists "$@")" = $# ] || { echo "too early for $*"; exit 1; }; }
    done_with() { redis set "$1" yes; }
    trap exit TERM
    { {{ .script }}; } & wait $!
{{- end }}

{{- define "job" -}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: {{ .name }}, annotations: {{ toJson .annotations }}}
spec:
  backoffLimit: {{ .root.Values.backoffLimit }}
  ttlSecondsAfterFinished: 0
  template:
    spec:
      restartPolicy: {{ .root.Values.restartPolicy }}
      containers:
        - {{ include "container" . | indent 10 | trim }}
{{- end }}
