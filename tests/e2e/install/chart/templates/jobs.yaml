{{ include "job" (dict "root" . "name" "a-second" "annotations" (dict "helm.sh/hook" "pre-install,pre-upgrade" "helm.sh/hook-weight" "10")
     "script" (printf "after first; %s; done_with second" .Values.migration)) }}
{{ include "job" (dict "root" . "name" "z-first" "annotations" (dict "helm.sh/hook" "pre-install" "helm.sh/hook-weight" "9")
     "script" "sleep 1; done_with first") }}
{{ include "job" (dict "root" . "name" "last" "annotations" (dict "helm.sh/hook" "post-install")
     "script" "after seeded; busybox wget -O - http://web/hosts; sleep 2; done_with last") }}
{{ include "job" (dict "root" . "name" "seed" "annotations" dict "script" "after second; sleep 2; done_with seeded") }}
{{ include "job" (dict "root" . "name" "chore" "annotations" dict "script" .Values.chore) }}
{{ include "job" (dict "root" . "name" "drop-database" "annotations" (dict "helm.sh/hook" "post-delete") "script" "redis flushall") }}
