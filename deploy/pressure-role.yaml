# Only for cpu_pressure and memory_pressure. Apply it in the rehearsal's namespace, and give it to whoever runs peakproof:
#   kubectl create rolebinding peakproof-pressure --role peakproof-pressure --user YOU
# It is the right behind `kubectl debug`: its holder can start any container inside any pod of the namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: peakproof-pressure
rules:
  - {apiGroups: [""], resources: [pods/ephemeralcontainers], verbs: [patch]}
